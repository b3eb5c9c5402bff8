// Adds the days' top rows up into one list for a range, and keeps track of what that leaves out.

const PERCENTILES = ["p50_ms", "p95_ms", "p99_ms"];

/** The names of the breakdowns that have a question's keys, its filters' keys and the measure. */
function breakdownsFor({ by, filters, report = null }, measure) {
  const wanted = [...by, ...filters.map((filter) => filter.dimension)];
  const fits = ([, each]) =>
    each.report === report &&
    wanted.every((key) => each.keys.includes(key)) &&
    [...each.sums, ...each.others].includes(measure);
  const [first, ...others] = Object.entries(site.breakdowns).filter(fits);
  // One report may be cut into several lists, such as searches on and off the site.
  const alike = others.filter(([, each]) => report && `${each.keys}` === `${first[1].keys}`);
  return first ? [first, ...alike] : [];
}

/**
 * One measure of a list. `rest` is what the rows that were cut add up to, and `ceiling` the most
 * that one of them can have. A row's `slack` is the most that it can have had on days that cut it.
 */
async function rankedRows(question, days, measure) {
  const { by, filters, span } = question;
  const breakdowns = breakdownsFor(question, measure);
  if (!breakdowns.length || span.hours) return null;
  const { keys, sums } = breakdowns[0][1];
  // Under a filter, nothing would show that a sum over several rows lacks some that were cut.
  const isAsked = (key) => by.includes(key) || filters.some((each) => each.dimension === key);
  if (filters.length > 0 && !keys.every(isAsked)) return null;
  const isAveraged = PERCENTILES.includes(measure);
  const isUnique = !sums.includes(measure) && !isAveraged;
  if (isUnique && days.length > 1) return null;

  const rows = new Map();
  let [rest, ceiling] = [null, 0];
  for (const [, { lists }] of await storedDays(days)) {
    for (const list of breakdowns.map(([name]) => lists[name]).filter(Boolean)) {
      const listed = new Set();
      list.columns[sums[0]].forEach((weight, i) => {
        const cells = {};
        for (const key of keys) cells[key] = list.columns[key][i];
        if (!passesAll(cells, filters)) return;
        const id = keyOf(cells, by);
        if (!rows.has(id))
          rows.set(id, { ...pick(cells, by), [measure]: null, weight: 0, seen: 0 });
        const row = rows.get(id);
        const value = list.columns[measure][i];
        // Two stored rows may share visitors, so their uniques cannot be added.
        if (isUnique) row[measure] = row.weight ? null : value;
        else if (value != null) row[measure] += isAveraged ? value * weight : value;
        row.weight += weight;
        if (!listed.has(id)) row.seen += list.ceiling ?? 0;
        listed.add(id);
      });
      if (list.rest) [rest, ceiling] = [rest + list.rest[measure], ceiling + list.ceiling];
    }
  }

  const finish = ({ weight, seen, ...row }) => ({
    ...row,
    ...(isAveraged && { [measure]: ratio(row[measure], weight) }),
    ...(ceiling > seen && { slack: ceiling - seen }),
  });
  // What was cut is known only for a whole list.
  const isRestKnown = filters.length === 0 && sums.includes(measure);
  return { rows: [...rows.values()].map(finish), rest: isRestKnown ? rest : null, ceiling };
}
