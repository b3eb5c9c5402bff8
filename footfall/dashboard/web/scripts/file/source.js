// The source of the offline file: it answers from the data inside, or says that it cannot.

const onlyServer = () => new Unanswerable(t("onlyServer"));

/** One stored measure's rows, or null. */
async function storedRows(question, measure) {
  const { span, goal, filters } = question;
  const days = loggedDays(span).filter((day) => !span.skipped?.includes(day));
  if (measure === "conversions") {
    // The lists of conversions know provinces only as China's.
    const inChina = (filter) =>
      filter.dimension === "province" && filter.operator === "=" && divisionNamed(filter.value)
        ? { ...filter, dimension: "china_province" }
        : filter;
    const ofGoal = [...filters.map(inChina), equals("goal", goal)];
    return rankedRows({ ...question, filters: ofGoal }, days, measure);
  }
  const answerers = question.report ? [rankedRows] : [dailyRows, hourlyRows, rankedRows];
  for (const answer of answerers) {
    const found = await answer(question, days, measure);
    if (found) return found;
  }
  return null;
}

const partsOf = (measure) => {
  const parts = own(site.measures, measure)?.parts ?? [];
  return parts.length ? parts : [measure];
};

/** Every row of a question, with the measures that the file holds side by side. */
async function allRows(question) {
  const { measures, by } = question;
  if (by[0] === "goal") {
    const one = (goal) => allRows({ ...question, by: [], goal });
    const answers = await Promise.all(site.goals.map(one));
    const rows = answers.map((answer, i) => ({ goal: site.goals[i], ...answer.rows[0] }));
    return { ...answers[0], rows, rest: null };
  }

  const parts = unique(measures.flatMap(partsOf));
  const answers = await Promise.all(parts.map((measure) => storedRows(question, measure)));
  const held = parts.filter((_, i) => answers[i]);
  const lacks = measures.filter((measure) => !partsOf(measure).every((p) => held.includes(p)));
  if (lacks.includes(measures[0])) throw onlyServer();

  const merged = new Map(by.length ? [] : [[keyOf({}, by), {}]]);
  for (const row of answers.flatMap((answer) => answer?.rows ?? [])) {
    const id = keyOf(row, by);
    merged.set(id, Object.assign(merged.get(id) ?? {}, row));
  }
  const rows = [...merged.values()];
  const cut = parts.flatMap((measure, i) => (answers[i]?.rest ? [[measure, answers[i].rest]] : []));
  const rest = cut.length ? Object.fromEntries(cut) : null;
  for (const row of rows) {
    // A row that a whole list lacks had none.
    parts.forEach((measure, i) => {
      if (answers[i] && !answers[i].ceiling && !(measure in row)) row[measure] = 0;
    });
  }
  for (const measure of measures.filter((each) => partsOf(each).length > 1)) {
    const [part, whole] = partsOf(measure);
    for (const row of rest ? [...rows, rest] : rows) row[measure] = ratio(row[part], row[whole]);
  }
  return { rows, rest, lacks, ceiling: answers[0].ceiling ?? 0 };
}

const source = {
  isServer: false,
  canFilterBy: (dimension) => ["province", "device", "channel"].includes(dimension),
  canCountByHour: (measure) => HOURLY.includes(measure),
  watch() {},

  async table(question) {
    const { rows, rest, lacks, ceiling } = await allRows(question);
    const { by, measures } = question;
    const sums = measures.filter((each) => site.measures[each]?.addsUp || rest?.[each]);
    const total = (measure) => sum([...rows, rest ?? {}].map((row) => row[measure]));
    const summed = sums.filter((each) => partsOf(each).length === 1 && !lacks.includes(each));
    const totals = Object.fromEntries(summed.map((measure) => [measure, total(measure)]));
    const keepsZeros = !by.length || by[0] === "goal" || by.includes("hour_start");
    const filled = rows.filter((row) => keepsZeros || measures.some((measure) => row[measure]));
    return { ...listing(filled, question), totals, lacks, rest, isCut: ceiling > 0 };
  },

  /** As changes.py, but a row counts only for as much as its cut days cannot explain. */
  async changes(question, shift) {
    const [measure] = question.measures;
    const spans = [question.span, earlierSpan(question.span, shift)];
    const sides = await Promise.all(spans.map((span) => allRows({ ...question, span })));
    if (sides.some((side) => side.ceiling && !side.rest)) throw onlyServer();
    const total = ({ rows, rest }) => sum([...rows, rest ?? {}].map((row) => row[measure]));
    const [now, before] = sides.map(total);

    const [higher, lower] = now > before ? sides : sides.toReversed();
    const lowerRows = new Map(lower.rows.map((row) => [keyOf(row, question.by), row]));
    const movers = higher.rows.map((row) => {
      const other = lowerRows.get(keyOf(row, question.by)) ?? { slack: lower.ceiling };
      const [high, low] = [row[measure], (other[measure] ?? 0) + (other.slack ?? 0)];
      const figures = now > before ? { now: high, before: low } : { now: low, before: high };
      const share = ratio(high - low, Math.abs(now - before));
      return {
        ...pick(row, question.by),
        ...figures,
        share,
        isFloor: !!(row.slack || other.slack),
      };
    });
    const large = movers.filter((row) => row.share >= site.movers.smallestShare);
    const ranked = listing(large, { by: question.by, sort: "-share" }).rows;
    return {
      now,
      before,
      movers: ranked.sort((a, b) => b.share - a.share).slice(0, site.movers.most),
    };
  },

  journey: async () => Promise.reject(onlyServer()),
};
