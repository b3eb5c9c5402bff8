// The controls around the report: screen, range, comparison, goal, language and theme.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(chosen = recall("theme")) {
  document.documentElement.dataset.theme = chosen ?? (darkScheme.matches ? "dark" : "light");
}

function browserLanguage() {
  const asked = [recall("language"), ...navigator.languages].map((tag) => tag?.slice(0, 2));
  return asked.find((code) => own(LOCALES, code)) ?? "en";
}

function stepTo(direction) {
  const range = step(chosenRange(), periodOf(chosenRange(), state.preset), direction);
  // A month that the log has not finished is its preset, "so far".
  const period = state.preset?.startsWith("days") ? null : periodOf(range);
  const isLatest = period && isWithin(site.span.last, range);
  change({ ...(isLatest ? presetState(period) : rangeState(range)), interval: state.interval });
}

/** The end last typed in, while the keyboard is in the date fields. */
let typedEdge = null;

/** Null while a year is being typed, when a field passes through 0002, 0020 and 0202. */
function typedRange() {
  const [from, to] = ["from", "to"].map((edge) => dayOf(byId(edge).value));
  return Math.min(from, to) >= Math.min(dayOf("1900-01-01"), site.days[0] ?? 0)
    ? { from, to }
    : null;
}

/** On the way to the 14th a field holds the 1st, so a backwards range waits for more keys. */
function editDate(edge) {
  const [range, isAmendment] = [typedRange(), typedEdge !== null && state.preset === null];
  typedEdge = edge;
  if (range && range.from <= range.to) change(rangeState(range), isAmendment);
}

/** If the range is still backwards, the end that was not edited gives way. */
function finishDates() {
  const [range, edge] = [typedRange(), typedEdge];
  typedEdge = null;
  if (edge && range && range.from > range.to)
    change(rangeState({ from: range[edge], to: range[edge] }));
  else renderDates();
}

function connectControls() {
  byId("preset").onchange = (event) => change(presetState(event.target.value));
  byId("earlier").onclick = () => stepTo(-1);
  byId("later").onclick = () => stepTo(1);
  for (const edge of ["from", "to"]) byId(edge).oninput = () => editDate(edge);
  byId("dates").addEventListener("focusout", (event) => {
    if (!byId("dates").contains(event.relatedTarget)) finishDates();
  });
  byId("dates").onkeydown = (event) => {
    if (event.key === "Enter") finishDates();
  };
  byId("compare").onchange = (event) => change({ compare: event.target.value });
  byId("goal").onchange = (event) => change({ goal: event.target.value });
  for (const id of Object.keys(OTHER_TABLES)) byId(`${id}-table`).onclick = () => openTable(id);
  byId("language").onclick = () => {
    speak(language === "en" ? "zh" : "en");
    remember("language", language);
    render();
  };
  byId("theme").onclick = () => {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    remember("theme", theme);
    applyTheme(theme);
    render();
  };
  darkScheme.onchange = () => {
    applyTheme();
    render();
  };
}

function renderWords() {
  for (const element of document.querySelectorAll("[data-text]"))
    fill(element, t(element.dataset.text));
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", t(element.dataset.label));
    if (element.matches("input")) element.placeholder = t(element.dataset.label);
  }
  fill(
    byId("language"),
    el("span", { lang: language === "en" ? "zh-CN" : "en" }, t("otherLanguage")),
  );
}

function renderDates() {
  if (typedEdge) return;
  for (const edge of ["from", "to"]) {
    const iso = isoOf(chosenRange()[edge]);
    // Setting a field to what it holds would still interrupt someone typing in it.
    if (byId(edge).value !== iso) byId(edge).value = iso;
  }
}

function renderToolbar() {
  const range = chosenRange();
  const named = (group, names) => names.map((name) => [name, wordFor(group, name)]);
  fillSelect(
    byId("preset"),
    named("presets", [...Object.keys(PRESETS), "custom"]),
    state.preset ?? "custom",
  );
  byId("preset").lastChild.hidden = byId("preset").lastChild.disabled = true;
  renderDates();
  byId("earlier").disabled = range.from <= site.span.first;
  byId("later").disabled = range.to >= site.span.last;

  const isOverview = state.screen === "overview";
  fillSelect(
    byId("compare"),
    named("comparisons", [...Object.keys(EARLIER), "off"]),
    state.compare,
  );
  byId("compare").hidden = !isOverview;
  fillSelect(
    byId("goal"),
    site.goals.map((goal) => [goal, t("goalNamed", { goal })]),
    chosenGoal(),
  );
  byId("goal").hidden = !isOverview || site.goals.length < 2;
}

/** Everything that needs no answer from the source. */
function renderControls() {
  byId("unready")?.remove();
  renderWords();
  const tab = (screen) =>
    choice(`screen-${screen}`, wordFor("screens", screen), screen === state.screen, () =>
      change({ screen }),
    );
  fill(byId("screens"), SCREENS.map(tab));
  for (const each of document.querySelectorAll("[data-screen]"))
    each.hidden = each.dataset.screen !== state.screen;
  const coverage = t("coverage", { range: asRange(covered()) });
  fill(byId("coverage"), site.days.length > 0 && joined(coverage, site.timezone));
  fill(byId("printed-view"), viewInWords());

  renderToolbar();
  renderFilters();
  renderNotice();
  renderDialog();
  renderTiles();
  renderGrains();
  renderChangesFrame();
  Object.keys(PANELS).forEach(renderPanelHeader);
  renderHeatmapTabs();
  renderFunnelFrame();
  byId("path-form").hidden = !source.isServer;
}

function renderNotice() {
  const strays = site.days.filter((day) => !isWithin(day, covered()));
  const link = (day) => {
    const click = () => change(rangeState({ from: day, to: day }));
    return button("more", { id: `stray-${isoOf(day)}`, click }, asDate(day));
  };
  const mistyped = state.filters.find((filter) => !isUnderstood(filter));
  const notices = [
    mistyped && t("mistypedFilter", { text: spell(mistyped) }),
    ignored.length > 0 && t("ignoredInAddress", { text: ignored.join("&") }),
    site.problem && t("serverProblem", { text: site.problem }),
    site.isBehind && t("behind"),
    !site.hasPageViews && t(site.lines.read ? "noPageViews" : "nothingLoaded"),
    strays.length > 0 && [t("strayDays"), strays.slice(0, 5).map(link), strays.length > 5 && "…"],
  ];
  fill(
    byId("notice"),
    notices.filter(Boolean).map((notice) => el("p", {}, notice)),
  );
}
