// Funnels: how many sessions took some steps in order. They are named in the settings, or made here.

const STEP_KINDS = ["page=", "page~", "page_group=", "goal="];
const MOST_STEPS = 10;

const namedFunnels = () =>
  Object.entries(site.funnels ?? {}).map(([name, steps]) => [name, steps.map(readFilter)]);

/** Until steps are chosen: the first named funnel, or else the goals in their order. */
function chosenSteps() {
  if (state.steps.length) return state.steps;
  return (
    namedFunnels()[0]?.[1] ?? site.goals.slice(0, MOST_STEPS).map((goal) => equals("goal", goal))
  );
}

function renderFunnelFrame() {
  const current = `${chosenSteps().map(spell)}`;
  const tab = ([name, steps], i) =>
    choice(`funnel-${i}`, name, `${steps.map(spell)}` === current, () => change({ steps }));
  fill(byId("funnel-names"), namedFunnels().map(tab));

  const has = { "page_group=": site.groups.length, "goal=": site.goals.length };
  const kinds = STEP_KINDS.filter((kind) => has[kind] !== 0);
  const options = kinds.map((kind) => [kind, filterWords(readFilter(kind)).slice(0, 2).join(" ")]);
  fillSelect(byId("step-kind"), options, byId("step-kind").value || kinds[0]);
  byId("step-form").hidden = !source.isServer || chosenSteps().length >= MOST_STEPS;
}

function connectFunnel() {
  const dimension = () => readFilter(byId("step-kind").value).dimension;
  offerValues(byId("step-value"), dimension);
  byId("step-form").onsubmit = (event) => {
    event.preventDefault();
    const step = readFilter(byId("step-kind").value + byId("step-value").value.trim());
    byId("step-value").value = "";
    // Goals that are shown unasked are only a suggestion, which the first step replaces.
    const kept = state.steps.length || namedFunnels().length ? chosenSteps() : [];
    change({ steps: [...kept, step] });
  };
}

function stepButtons(steps, i) {
  const swapped = () => steps.with(i - 1, steps[i]).with(i, steps[i - 1]);
  const one = (name, sign, chosen, isOff) =>
    button(
      "quiet",
      {
        id: `${name}-${i}`,
        title: t(name),
        "aria-label": t(name),
        disabled: isOff ? "" : null,
        click: () => change({ steps: chosen() }),
      },
      sign,
    );
  return el(
    "div.step-buttons",
    {},
    one("moveUp", "↑", swapped, i === 0),
    one("removeStep", "×", () => steps.toSpliced(i, 1), steps.length === 1 && !state.steps.length),
  );
}

function stepRow(steps, i, counts) {
  const [dimension, operator, value] = filterWords(steps[i]);
  const [before, count, first] = [counts?.[i], counts?.[i + 1], counts?.[1]];
  const fate =
    counts &&
    t(i === 0 ? "ofAllSessions" : "wentOn", {
      share: asPercent(ratio(count, before)),
      left: asCount(before - count),
      all: asCount(before),
    });
  return el(
    "li",
    {
      style: `--bar: ${ratio(count, first) ?? 0}; --before: ${i ? (ratio(before, first) ?? 0) : 0}`,
    },
    el("div.step-name", {}, el("span.note", {}, `${dimension} ${operator}`), el("bdi", {}, value)),
    el(
      "div.step-count",
      {},
      el("b", {}, asCount(count)),
      el("span.note", {}, asPercent(ratio(count, first))),
    ),
    stepButtons(steps, i),
    el("div.step-bar", {}, el("i.lost"), el("i")),
    el("p.note", {}, fate),
  );
}

const stepList = (steps, counts) =>
  el(
    "ol.steps",
    {},
    steps.map((_, i) => stepRow(steps, i, counts)),
  );

section("funnel-rows", {
  screen: "funnel",
  choices: chosenSteps,
  async draw(signal) {
    const steps = chosenSteps();
    if (steps.length === 0 && source.isServer) throw new Unanswerable(t("noSteps"));
    const rows = await askJourney("funnel", { steps }, signal);
    const table = { id: "funnel", keys: ["step"], columns: ["sessions"], rows: rows.slice(1) };
    fill(
      byId("funnel-rows"),
      stepList(
        steps,
        rows.map((row) => row.sessions),
      ),
      el(
        "footer",
        {},
        el("p.note", {}, t("funnelExplained")),
        saveButtons("funnel", () => table),
      ),
    );
  },
  // The steps stay, so that a wrong one can be taken out.
  excuse: (reason) =>
    fill(
      byId("funnel-rows"),
      source.isServer && stepList(chosenSteps()),
      el("p.empty", {}, reason),
    ),
});
