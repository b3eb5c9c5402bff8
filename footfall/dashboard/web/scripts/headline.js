// The headline figures, and their change on an earlier period.

const HEADLINE = [
  "pv",
  "uv",
  "ips",
  "new_visitors",
  "sessions",
  "bounce_rate",
  "avg_duration_s",
  "depth",
];

function headlineMeasures() {
  if (!countsRequests()) return HEADLINE;
  const timings = isFilled("duration_ms") ? ["p50_ms", "p95_ms"] : [];
  return ["requests", "visitors", "bytes", ...timings];
}

const chosenMetric = () =>
  headlineMeasures().find((each) => each === state.metric) ?? headlineMeasures()[0];

/** How a figure moved. A rate moves by points; anything else by a share of what it was. */
function changeMark(measure, now, before) {
  const { format, better = "more" } = MEASURES[measure];
  const [is, was] = [now[measure], before[measure]];
  if (is == null || was == null) return null;
  const inPoints = format === asPercent;
  const moved = inPoints || is === was ? is - was : ratio(is - was, was);
  const title = t("against", { now: format(is), before: format(was) });
  if (moved == null) return el("span.change", { title }, t("fromNone"));

  const size = Math.abs(moved * 100).toFixed(Math.abs(moved) < 1 ? 1 : 0);
  const text = inPoints ? t("points", { size }) : `${size}%`;
  if (Number(size) === 0) return el("span.change", { title }, text);
  const verdict =
    better === "neither" ? "" : moved > 0 === (better === "more") ? "better" : "worse";
  return el(`span.change.${verdict}`, { title }, `${moved > 0 ? "↑" : "↓"} ${text}`);
}

/** The tiles, keeping what they hold until their figures come. */
function renderTiles() {
  function tile(measure) {
    const held = (part) => byId(`${part}-${measure}`);
    const content = [
      el("span.title", {}, wordFor("measures", measure)),
      held("value") ?? el("span.value", { id: `value-${measure}` }),
      held("change") ?? el("span.foot", { id: `change-${measure}` }),
    ];
    const title = own(WORDS[language].definitions, measure);
    const choose = () => change({ metric: measure });
    return choice(`figure-${measure}`, content, chosenMetric() === measure, choose, { title });
  }
  fill(byId("headline"), headlineMeasures().map(tile));
  byId("headline").style.setProperty("--tiles", headlineMeasures().length);
}

/** Fills some tiles, and returns whether the source lacked any figure. */
async function drawFigures(measures, signal) {
  const compared = comparison();
  const figures = (span) => ask({ measures, span }, signal);
  const isLogged = loggedDays(chosenRange()).length > 0;
  // On a large site the earlier period would hold up the first figures, so there it comes after.
  const early = source.isQuick && compared?.now ? figures(compared.before) : null;
  early?.catch(() => {});
  const shown = await figures(chosenRange());
  const [row] = isLogged ? shown.rows : [{}];
  for (const measure of measures) {
    fill(byId(`value-${measure}`), written(measure, row));
    fill(byId(`change-${measure}`));
  }
  if (row.pv != null) byId("headline").classList.toggle("long-figures", row.pv >= 1e8);
  if (!compared?.now) return { row, isLacking: shown.lacks.length > 0 };

  const sides = [compared.isAll ? shown : figures(compared.now), early ?? figures(compared.before)];
  try {
    const [now, before] = await Promise.all(sides);
    for (const each of measures)
      fill(byId(`change-${each}`), changeMark(each, now.rows[0], before.rows[0]));
    return { row, isLacking: [shown, now, before].some((side) => side.lacks.length > 0) };
  } catch (error) {
    if (!(error instanceof Unanswerable)) throw error;
    return { row, failure: error.message };
  }
}

function blankFigures(measures) {
  for (const measure of measures) {
    fill(byId(`value-${measure}`), NONE);
    fill(byId(`change-${measure}`));
  }
}

const comparisonChoices = () => [state.compare, state.preset];
const quickMeasures = () => headlineMeasures().filter((measure) => measure !== "new_visitors");

section("headline", {
  isFirst: true,
  choices: comparisonChoices,
  async draw(signal) {
    const { row, isLacking, failure } = await drawFigures(quickMeasures(), signal);
    const count = row[quickMeasures()[0]];
    const note = sentences(
      count == null && site.days.length > 0 && t("noLogInRange"),
      count === 0 && state.filters.length > 0 && t("nothingPasses"),
      countsRequests() && t("countsRequests"),
      count != null && comparisonNote(comparison()),
      isLacking && t("figuresNeedServer"),
      failure,
    );
    fill(byId("overview-note"), note);
  },
  excuse() {
    blankFigures(quickMeasures());
    fill(byId("overview-note"));
  },
});

// Under a filter it takes the whole history to tell who is new, so the rest do not wait for it.
section("new-visitors", {
  choices: comparisonChoices,
  async draw(signal) {
    if (countsRequests()) return;
    if (chosenRange().from > site.days[0]) return drawFigures(["new_visitors"], signal);
    // From the log's first day, everyone is new.
    fill(byId("value-new_visitors"), byId("value-uv").textContent);
    fill(byId("change-new_visitors"));
  },
  excuse: () => blankFigures(["new_visitors"]),
});
