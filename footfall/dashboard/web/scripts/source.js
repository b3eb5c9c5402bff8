// The page asks a source for every figure. There are two: the data inside the offline file, and
// the server. Each defines `site`, the facts of facts.py, and a `source` with these members:
//
//   table(question, signal)           {rows, count, totals, lacks, rest}
//   changes(question, shift, signal)  {now, before, movers}: against `shift` days earlier
//   journey(name, question, signal)   the rows of a funnel, of paths, of retention or of visits
//   canFilterBy(dimension), canCountByHour(measure)
//   isQuick                           questions may as well be asked all at once
//   watch(onChange)                   calls back when there are new figures
//
// A question has the query model's `measures`, `by`, `filters`, `goal` and `report`, and:
//
//   span    {from, to}, with any `skipped` days between them, and any `hours` [first, after last]
//   shift   each row gets the date that comes so many days later
//   search, sort, limit   as in docs/serve.md
//
// `lacks` names measures that the source cannot give, and `rest` adds up rows that it has cut.

/** A question that gets no answer. The message says why, and is shown in the answer's place. */
class Unanswerable extends Error {}

const sum = (numbers) => numbers.reduce((total, number) => total + (number ?? 0), 0);
const ratio = (part, whole) => (whole && part != null ? part / whole : null);
const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);
const unique = (values) => [...new Set(values)];

const isFilled = (column) => site.filled.includes(column);
const divisionNamed = (name) => site.divisions.find((division) => division.name === name);

/** The days of a range on which anything was logged. */
const loggedDays = (range) => site.days.filter((day) => isWithin(day, range));

/** Whether a ratio or a percentile rests on too few rows to be ranked with the others. */
function isNoisy(row, measure) {
  const base = own(site.measures, measure)?.base;
  return row[base] < site.fewestForARate;
}

/** Searches, sorts and cuts rows that are at hand, as listing.py does on the server. */
function listing(rows, { by, search = [], sort, limit }) {
  const wanted = search.map((text) => text.toLowerCase().split(/\s+/));
  const textOf = (row) => by.map((key) => row[key] ?? "").join(" ");
  const has = (row, words) => words.every((word) => textOf(row).toLowerCase().includes(word));
  const found = rows.filter((row) => !wanted.length || wanted.some((words) => has(row, words)));

  if (sort) {
    const name = sort.replace(/^-/, "");
    const inOrder = (a, b, sign = 1) => (a == null) - (b == null) || sign * ((a > b) - (a < b));
    const isUnknown = (row) => by.every((key) => row[key] == null);
    found.sort(
      (a, b) =>
        isUnknown(a) - isUnknown(b) ||
        isNoisy(a, name) - isNoisy(b, name) ||
        inOrder(a[name], b[name], name === sort ? 1 : -1) ||
        by.reduce((order, key) => order || inOrder(a[key], b[key]), 0),
    );
  }
  return { count: found.length, rows: found.slice(0, limit) };
}

const pick = (row, keys) => Object.fromEntries(keys.map((key) => [key, row[key]]));
const keyOf = (row, keys) => JSON.stringify(keys.map((key) => row[key]));

function groupBy(items, groupOf) {
  const groups = new Map();
  for (const item of items) {
    const group = groupOf(item);
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group).push(item);
  }
  return groups;
}
