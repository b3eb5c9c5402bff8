// Unpacks the data in the offline file: the site's facts at once, and a day when it is needed.

async function unpack(id) {
  const packed = atob(byId(id).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  const json = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(json).json();
}

const site = await unpack("site");
const unpacked = new Map();

/** [day, what day.py packed] for each of some days. */
function storedDays(days) {
  async function load(day) {
    const id = `day-${isoOf(day)}`;
    return [day, byId(id) ? await unpack(id) : { hours: [], traffic: {}, lists: {} }];
  }
  for (const day of days) if (!unpacked.has(day)) unpacked.set(day, load(day));
  return Promise.all(days.map((day) => unpacked.get(day)));
}
