// The offline file's headline figures, for all traffic or one segment, with exact uniques.
// Each function here answers for one measure, with rows of keys and that measure. If the file does
// not hold the answer, it gives null.

const UNIQUES = ["uv", "ips"];
const HOURLY = ["pv", ...UNIQUES];
const DAILY = [...HOURLY, "new_visitors", "sessions", "bounces", "session_views", "duration_s"];
/** The dimensions that divide traffic into segments, and what the segments' names begin with. */
const SEGMENTED = { china_province: "province", device: "device", channel: "channel" };

/** The one segment that some filters pick, if they pick one. */
function segmentOf([filter, ...others]) {
  if (!filter) return "all";
  const { dimension, operator, value } = filter;
  const isSegment = dimension === "province" ? divisionNamed(value) : own(SEGMENTED, dimension);
  return isSegment && operator === "=" && !others.length
    ? `${SEGMENTED[dimension] ?? dimension}:${value}`
    : null;
}

const periodRows = new Map();

/** A stored figure of one day, week, month or year. */
function storedFigure(segment, period, start, measure) {
  const columns = own(site.periods, segment)?.[period];
  if (!columns) return 0;
  if (!periodRows.has(columns))
    periodRows.set(columns, new Map(columns.start.map((s, i) => [s, i])));
  return columns[measure][periodRows.get(columns).get(start)] ?? 0;
}

/**
 * Daily uniques count someone again on each day that they return. Taking away the returns whose
 * earlier visit is also among the days leaves each counted once.
 */
async function uniquesOf(days, segment, measure) {
  const [first, last] = [days[0], days.at(-1)];
  const holdsJustThese = (range) => loggedDays(range).length === days.length;
  if (!holdsJustThese({ from: first, to: last })) return null;
  for (const period of PERIODS) {
    const whole = periodAround(first, period);
    if (last <= whole.to && holdsJustThese(whole)) {
      return storedFigure(segment, period, whole.from, measure);
    }
  }

  let total = 0;
  for (const [day, { returns, reach }] of await storedDays(days)) {
    const count = storedFigure(segment, "day", day, measure);
    total += count;
    if (day === first || count === 0) continue;
    if (!returns || (segment !== "all" && day - first > reach)) return null;
    const { ago = [], [measure]: counts } = own(returns, segment) ?? {};
    for (let i = 0; ago[i] <= day - first; i++) total -= counts[i];
  }
  return total;
}

async function figureOf(days, segment, measure) {
  if (UNIQUES.includes(measure) && days.length) return uniquesOf(days, segment, measure);
  return sum(days.map((day) => storedFigure(segment, "day", day, measure)));
}

/** In all, by an interval, or by the segments of one dimension. */
async function dailyRows({ by, filters, span, shift = 0 }, days, measure) {
  const [key] = by;
  const segment = segmentOf(filters);
  if (!segment || span.hours || by.length > 1 || !DAILY.includes(measure)) return null;

  let groups = [[{}, days, segment]];
  if (PERIODS.includes(key)) {
    const startOf = (day) => periodAround(day + shift, key).from;
    groups = [...groupBy(days, startOf)].map(([start, some]) => [{ [key]: start }, some, segment]);
  } else if (key) {
    const prefix = `${own(SEGMENTED, key)}:`;
    if (!own(SEGMENTED, key) || !(segment === "all" || segment.startsWith(prefix))) return null;
    groups = Object.keys(site.periods)
      .filter((each) => each.startsWith(prefix) && [each, "all"].includes(segment))
      .map((each) => [{ [key]: each.slice(prefix.length) || null }, days, each]);
  }
  const figures = await Promise.all(groups.map(([, some, each]) => figureOf(some, each, measure)));
  if (figures.includes(null)) return null;
  return { rows: groups.map(([keys], i) => ({ ...keys, [measure]: figures[i] })) };
}

/** By hour, or page views between two hours. */
async function hourlyRows({ by, filters, span, shift = 0 }, days, measure) {
  const segment = segmentOf(filters);
  const isOfTime = by.every((key) => ["day", "hour", "hour_start"].includes(key));
  const isStored = by.includes("hour_start") ? HOURLY.includes(measure) : measure === "pv";
  if (!segment || !isOfTime || !isStored) return null;

  const [first, afterLast] = span.hours ?? [0, 24];
  const rows = (await storedDays(days)).flatMap(([day, { hours, traffic }]) =>
    hours.map((hour, slot) => {
      // A large day that is no longer recent keeps only the page views of its segments.
      const count = own(traffic, segment) ? (traffic[segment][measure]?.[slot] ?? null) : 0;
      return { day: day + shift, hour, hour_start: slot, [measure]: count };
    }),
  );
  const inHours = rows.filter(({ hour }) => first <= hour && hour < afterLast);
  const merge = (some) => ({ ...some[0], [measure]: sum(some.map((row) => row[measure])) });
  const groups = [...groupBy(inHours, (row) => keyOf(row, by)).values()];
  return { rows: groups.map((some) => (some.length > 1 ? merge(some) : some[0])) };
}
