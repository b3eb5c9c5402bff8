// The trend of the chosen headline figure, beside that of the earlier period.

function trendGrain() {
  const range = knownPart(chosenRange());
  const offered = grainsFor(range, source.canCountByHour(chosenMetric()));
  const grain = [state.interval, usualGrain(range), "day"].find((each) => offered.includes(each));
  return { offered, grain: grain ?? "day" };
}

/** Where the log covers an interval and a source has no row for it, every count is 0. */
const quiet = (measures) =>
  Object.fromEntries(measures.map((each) => [each, MEASURES[each].isCount ? 0 : null]));

/** One row for each clock hour. When clocks go back, one hour has two. */
async function hourIntervals(measures, range, signal) {
  const by = ["day", "hour", "hour_start"];
  const { rows } = await ask({ measures, by, span: range, sort: "hour_start" }, signal);
  const counted = groupBy(rows, (row) => row.day * 24 + row.hour);
  const logged = new Set(loggedDays(range));
  const intervals = daysOf(range).flatMap((day) =>
    [...Array(24).keys()].flatMap((hour) => {
      const [first, afterLast] = logged.has(day) ? hoursOf(day) : [0, 0];
      const isWhole = first <= hour && hour < afterLast;
      const found = counted.get(day * 24 + hour) ?? [quiet(measures)];
      const isGap = !isWhole && !found[0][measures[0]];
      return found.map((row) => ({
        ...(!isGap && row),
        ...{ day, hour, isGap, isShort: !isWhole && !isGap },
        start: `${isoOf(day)} ${asHour(hour)}`,
        label: `${asDate(day)} ${asHour(hour)}`,
        tick: hour === 0 && lengthOf(range) > 1 ? asDate(day, "monthDay") : asHour(hour),
      }));
    }),
  );
  return intervals;
}

function intervalLabel(part, grain) {
  const weekday = grain === "day" && t("aside", { text: asDate(part.from, "weekday") });
  return sentences(asRange(part), weekday);
}

/** One row of figures for each interval, with its `label` and its shorter `tick`. */
async function intervals(measures, range, grain, signal) {
  if (lengthOf(range) < 1) return [];
  if (grain === "hour") return hourIntervals(measures, range, signal);
  const { rows, lacks } = await ask({ measures, by: [grain], span: range }, signal);
  const counted = new Map(rows.map((row) => [row[grain], row]));
  const held = measures.filter((measure) => !lacks.includes(measure));
  const tickFormat = { month: "yearMonth", year: "year" }[grain] ?? "monthDay";
  return splitInto(range, grain).map((part) => {
    const whole = periodAround(part.from, grain);
    const days = loggedDays(part);
    const isShort = days.length < lengthOf(whole) || days.some((day) => day in site.partialDays);
    return {
      ...(days.length > 0 && (counted.get(whole.from) ?? quiet(held))),
      ...{ part, days, isGap: days.length === 0, isShort: isShort && days.length > 0 },
      start: isoOf(part.from),
      label: intervalLabel(part, grain),
      tick: asDate(part.from, tickFormat),
    };
  });
}

/** For each interval, the same days or hour of the earlier period. Null where logs lack any. */
async function earlierIntervals(measure, range, grain, compared, signal) {
  const { shift } = compared;
  if (grain === "hour") {
    const rows = await hourIntervals([measure], shifted(range, -shift), signal);
    const whole = new Map(
      rows
        .filter((row) => !row.isGap && !row.isShort)
        .map((row) => [(row.day + shift) * 24 + row.hour, row]),
    );
    return (row) => (row.isShort ? null : whole.get(row.day * 24 + row.hour));
  }
  if (compared.now.hours) return () => null;
  const { rows } = await ask(
    { measures: [measure], by: [grain], span: compared.before, shift },
    signal,
  );
  const counted = new Map(rows.map((row) => [row[grain], row]));
  return ({ part, days }) =>
    days.length > 0 &&
    days.every((day) => compared.days.has(day)) && {
      ...(counted.get(periodAround(part.from, grain).from) ?? quiet([measure])),
      label: intervalLabel(shifted(part, -shift), grain),
    };
}

/** Round values from 0 to just above the largest. */
function valueTicks(largest, { format, isCount }) {
  const steps = [0.001, 0.01, 0.1, 1, 10, 100].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
  const scale = 10 ** Math.max(0, Math.floor(Math.log10(largest || 1)) - 1);
  const candidates =
    format === asDuration && largest < 18_000
      ? [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600]
      : steps.map((each) => each * scale).filter((each) => !isCount || each >= 1);
  const size = candidates.find((each) => each * 5 >= (largest || 1));
  return Array.from({ length: Math.ceil((largest || 1) / size) + 1 }, (_, i) => i * size);
}

/** As many evenly spaced rows as there is room to name. Hours are named at round times. */
function namedPlaces(rows, grain) {
  const room = Math.max(3, Math.floor(byId("trend").clientWidth / (grain === "hour" ? 75 : 90)));
  const least = Math.ceil(rows.length / room);
  const places = [...rows.keys()];
  if (grain !== "hour") return places.filter((place) => place % least === 0);
  const hours = [1, 2, 3, 6, 12].find((each) => each >= least) ?? Math.ceil(least / 24) * 24;
  return places.filter((i) => ((rows[i].day - rows[0].day) * 24 + rows[i].hour) % hours === 0);
}

function tooltip(measure, row, before) {
  const figure = (each) => written(measure, each).replace("<", "&lt;");
  const label = sentences(row.label, row.isShort && t("aside", { text: t("inPart") }));
  const now = `${label}<br><b>${wordFor("measures", measure)}  ${figure(row)}</b>`;
  if (!before) return now;
  return `${now}<br><span style="color:${themed("--muted")}">${before.label}  ${figure(before)}</span>`;
}

function plotTrend(metric, grain, rows, before) {
  const measure = MEASURES[metric];
  const [values, valuesBefore] = [rows, before].map((each) =>
    each.map((row) => row?.[metric] ?? null),
  );
  const levels = valueTicks(Math.max(0, ...values, ...valuesBefore), measure);
  const writeLevel = (level) => {
    if (measure.format === asCount) return formats.compact.format(level);
    return level ? measure.format(level).replace(/\.0+(?=%| |$)/, "") : "0";
  };
  const accent = themed("--accent");
  // A point with no neighbour makes no line, so it needs a marker.
  const isAlone = (series, i) => series[i - 1] == null && series[i + 1] == null;
  const dotSize = (i) => (rows.length <= 31 || isAlone(values, i) ? 5 : 0);
  // An interval that the range or the log cuts short gets a hollow marker, to explain its dip.
  const marker = {
    size: rows.map((row, i) => (row.isShort ? 8 : dotSize(i))),
    color: rows.map((row) => (row.isShort ? themed("--card") : accent)),
    line: { color: accent, width: 1.5 },
    opacity: 1,
  };
  const traces = [
    {
      y: valuesBefore,
      mode: "lines+markers",
      line: { color: themed("--faint"), width: 1.5, dash: "4px,4px" },
      marker: {
        size: valuesBefore.map((_, i) => (isAlone(valuesBefore, i) ? 6 : 0)),
        line: { width: 0 },
      },
      hoverinfo: "skip",
    },
    {
      y: values,
      mode: "lines+markers",
      line: { color: accent, width: 2 },
      marker,
      cliponaxis: false,
      // plotly would fill across a gap.
      fill: values
        .slice(
          values.findIndex((value) => value != null),
          values.findLastIndex((value) => value != null),
        )
        .includes(null)
        ? "none"
        : "tozeroy",
      fillcolor: `${accent}17`,
      hoverinfo: "text",
      hovertext: rows.map((row, i) => tooltip(metric, row, before[i])),
    },
  ];
  const slack = Math.max(rows.length - 1, 1) * 0.01;
  drawChart(byId("trend"), traces, {
    margin: {
      l:
        14 +
        7.5 *
          Math.max(
            ...levels.map((level) => writeLevel(level).length + (language === "zh" ? 1 : 0)),
          ),
      r: 22,
      t: 10,
      b: 28,
      pad: 6,
    },
    hovermode: "x",
    hoverdistance: -1,
    xaxis: axis({
      ...ticksAt(namedPlaces(rows, grain), (place) => rows[place].tick),
      range: [-slack, Math.max(rows.length - 1, 0) + slack],
      ticklabeloverflow: "allow",
    }),
    yaxis: axis({
      ...ticksAt(levels, writeLevel),
      range: [levels.at(-1) * -0.005, levels.at(-1) * 1.01],
      showgrid: true,
      gridcolor: themed("--line"),
    }),
  });
}

function renderGrains() {
  const { offered, grain } = trendGrain();
  const one = (each) =>
    choice(
      `grain-${each}`,
      wordFor("grains", each),
      each === grain,
      () => change({ interval: each }),
      {
        disabled: offered.includes(each) ? null : "",
      },
    );
  fill(
    byId("grains"),
    Object.keys(GRAINS)
      .filter((each) => each !== "year" || offered.includes(each))
      .map(one),
  );
}

section("trend-area", {
  choices: () => [
    ...comparisonChoices(),
    chosenMetric(),
    trendGrain().grain,
    themed("--ink"),
    byId("trend-area").clientWidth,
  ],
  async draw(signal) {
    const [metric, { grain }, compared] = [chosenMetric(), trendGrain(), comparison()];
    const range = knownPart(chosenRange());
    const orNothing = (error) => (error instanceof Unanswerable ? null : Promise.reject(error));
    const [rows, partnerOf] = await Promise.all([
      intervals([metric], range, grain, signal),
      compared?.now && earlierIntervals(metric, range, grain, compared, signal).catch(orNothing),
      startPlotly(signal),
    ]);
    signal.throwIfAborted();
    const before = partnerOf ? rows.map((row) => partnerOf(row) || null) : [];
    excuseChart("trend");
    plotTrend(metric, grain, rows, before);

    const title = joined(wordFor("measures", metric), asRange(chosenRange()));
    byId("trend").setAttribute("aria-label", title);
    fill(
      byId("legend"),
      el("span.now", {}, title),
      before.some(Boolean) && el("span.before", {}, asRange(compared.before)),
      rows.some((row) => row.isShort) && el("span.short", {}, t("inPart")),
      rows.some((row) => row.isGap) && el("span.gap", {}, t("gapExplained")),
      grain === "hour" &&
        !source.isServer &&
        rows.some((row) => !row.isGap && row[metric] == null) &&
        el("span.gap", {}, t("hourlyUniquesGone")),
    );
  },
  excuse(reason) {
    excuseChart("trend", reason);
    fill(byId("legend"));
  },
});

async function trendTable(signal) {
  const { grain } = trendGrain();
  const columns = headlineMeasures().filter(
    (each) => grain !== "hour" || source.canCountByHour(each),
  );
  const rows = await intervals(columns, knownPart(chosenRange()), grain, signal);
  for (const row of rows) row.detail = row.isGap ? t("noLog") : row.isShort ? t("inPart") : null;
  return { heading: wordFor("grains", grain), keys: ["start"], columns, rows };
}
