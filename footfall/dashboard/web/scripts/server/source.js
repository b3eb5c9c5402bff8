// The source of the served page: it puts each question to the API.

const POLL_MS = 3000;
const DATE_KEYS = [...PERIODS, "cohort"];

let revision = null;
let onNewRevision = () => {};

async function request(name, parameters = [], signal = null) {
  const given = parameters.filter(([, value]) => value != null);
  // An address with a password in it cannot be the base of a request.
  const address = new URL(
    `api/${name}?${new URLSearchParams(given)}`,
    location.origin + location.pathname,
  );
  const response = await fetch(address, { signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!body) throw new Unanswerable(t("noServer"));
  if (response.status === 504) throw new Unanswerable(t("tooSlow"));
  if (!response.ok) throw new Unanswerable(body.error);

  const answered = response.headers.get("Footfall-Revision");
  if (name === "site") revision = answered;
  else if (answered !== revision) onNewRevision();
  return body;
}

function parametersOf({ span, filters = [], measures, by, search = [], steps = [], ...others }) {
  const { from, to, skipped = [], hours } = span ?? {};
  const where = [
    ...filters.map(spell),
    ...skipped.map((day) => `day!=${isoOf(day)}`),
    ...(hours ? [`hour>=${hours[0]}`, `hour<${hours[1]}`] : []),
  ];
  return [
    ...Object.entries({ measures: measures?.join(), by: by?.join(), ...others }),
    ...Object.entries(span ? { from: isoOf(from), to: isoOf(to) } : {}),
    ...where.map((text) => ["where", text]),
    ...search.map((text) => ["search", text]),
    ...steps.map((step) => ["step", spell(step)]),
  ];
}

function withDayNumbers(rows) {
  const keys = DATE_KEYS.filter((key) => rows[0]?.[key]);
  for (const key of keys) for (const row of rows) row[key] = dayOf(row[key]);
  return rows;
}

let site = await request("site");

const source = {
  isServer: true,
  isQuick: site.isInMemory,
  canFilterBy: () => true,
  canCountByHour: (measure) => measure !== "new_visitors",

  async table(question, signal) {
    const answer = await request("table", parametersOf(question), signal);
    return { ...answer, rows: withDayNumbers(answer.rows), lacks: [] };
  },

  changes: (question, shift, signal) =>
    request("changes", parametersOf({ ...question, shift }), signal),

  async journey(name, question, signal) {
    const answer = await request(name, parametersOf(question), signal);
    return Array.isArray(answer) ? withDayNumbers(answer) : answer;
  },

  watch(onChange) {
    let reloading = null;
    let problem = null;

    async function reload() {
      site = { ...(await request("site")), problem };
      onChange();
    }
    // If the server is away, the next poll tries again.
    onNewRevision = () =>
      (reloading ??= reload()
        .catch(() => {})
        .finally(() => (reloading = null)));

    async function poll() {
      if (document.hidden) return;
      const state = await request("revision").catch((error) => ({ problem: error.message }));
      if (state.problem === problem) return;
      site.problem = problem = state.problem;
      onChange();
    }
    setInterval(poll, POLL_MS);
  },
};
