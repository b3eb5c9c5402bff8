// The chosen filters as chips, the form that adds or edits one, and the switch between sites.

const FILTERABLE = [
  ...["page", "first_page", "last_page", "page_group", "page_id", "host", "goal"],
  ...["channel", "source", "referrer_host", "utm_campaign", "utm_source", "utm_medium"],
  ...["search_term", "site_search", "country", "province", "city", "network", "network_type"],
  ...[
    "device",
    "browser",
    "os",
    "hour",
    "path",
    "status",
    "client",
    "bot",
    "bot_category",
    "reason",
  ],
];
const NUMERIC = ["hour", "status", "asn"];

/** The filter that the form is editing, or null for a new one. */
let edited = null;

const isOfSwitch = (filter) =>
  filter.dimension === "site" && filter.operator === "=" && switchedSite() === filter.value;

/** The site that the switch shows, if the filters pick just one of its own. */
function switchedSite() {
  const picked = state.filters.filter(
    (filter) => filter.dimension === "site" && filter.operator === "=",
  );
  return picked.length === 1 && site.sites?.length > 1 && site.sites.includes(picked[0].value)
    ? picked[0].value
    : null;
}

function chip(filter, i) {
  const [dimension, operator, value] = filterWords(filter);
  const text = [dimension, " ", el("span.operator", {}, operator), " ", el("bdi", {}, value)];
  const remove = () => change({ filters: state.filters.filter((each) => each !== filter) });
  return el(
    isUnderstood(filter) ? "span.chip" : "span.chip.mistyped",
    {},
    button(
      "",
      { id: `edit-filter-${i}`, title: t("editFilter"), click: () => openFilterForm(filter) },
      text,
    ),
    button("", { id: `clear-filter-${i}`, "aria-label": t("clearFilter"), click: remove }, "×"),
  );
}

function renderFilters() {
  const shown = state.filters.filter((filter) => !isOfSwitch(filter));
  const clear = () => change({ filters: state.filters.filter(isOfSwitch) });
  fill(
    byId("filters"),
    shown.map(chip),
    shown.length > 1 && button("more", { id: "clear-filters", click: clear }, t("clearFilters")),
  );

  const sites = site.sites ?? [];
  byId("sites").hidden = sites.length < 2;
  document.querySelector("h1").hidden = sites.length > 1;
  fillSelect(
    byId("sites"),
    [["", t("allSites")], ...sites.map((name) => [name, name])],
    switchedSite() ?? "",
  );
}

function renderOperators(chosen) {
  const isNumeric = NUMERIC.includes(byId("filter-dimension").value);
  const offered = OPERATORS.filter((each) =>
    isNumeric ? !each.endsWith("~") : !/[<>]/.test(each),
  );
  const options = (source.isServer ? offered : ["="]).map((each) => [
    each,
    wordFor("operators", each),
  ]);
  fillSelect(
    byId("filter-operator"),
    options,
    options.some(([each]) => each === chosen) ? chosen : "=",
  );
}

function openFilterForm(filter = null) {
  edited = filter;
  const known = filter && isUnderstood(filter) ? filter : null;
  const dimensions = unique([
    ...FILTERABLE.filter(source.canFilterBy),
    ...(known ? [known.dimension] : []),
  ]);
  fillSelect(
    byId("filter-dimension"),
    dimensions.map((each) => [each, wordFor("dimensions", each)]),
    known?.dimension ?? dimensions[0],
  );
  renderOperators(known?.operator);
  byId("filter-value").value = filter?.value ?? "";
  fill(byId("filter-note"), t(source.isServer ? "filterHint" : "filterHintOffline"));
  byId("filter-editor").showModal();
}

/** People type a value as the page shows it: 广东, or Mobile. */
function storedValue(dimension, typed) {
  const isMeant = (value) =>
    [value, valueName(dimension, value)].some((name) => name.toLowerCase() === typed.toLowerCase());
  return namedValues(dimension).find(isMeant) ?? typed;
}

/** Offers a dimension's commonest values that match what is typed in a field. */
function offerValues(field, dimensionOf) {
  let controller;
  async function offer() {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    const dimension = dimensionOf();
    const tables = site.dimensions[dimension];
    const measure = tables.includes("page_views")
      ? "pv"
      : tables.includes("sessions")
        ? "sessions"
        : "requests";
    const by = [dimension === "province" && !source.isServer ? "china_province" : dimension];
    const question = {
      measures: [measure],
      by,
      span: chosenRange(),
      filters: [],
      sort: `-${measure}`,
      limit: 20,
    };
    // Suggestions are a convenience. Without them, the field still works.
    const answer = await source
      .table({ ...question, search: searchesFor(field.value, by) }, signal)
      .catch(() => null);
    if (signal.aborted) return;
    const values = (answer?.rows ?? []).map((row) => row[by[0]]).filter((value) => value != null);
    const option = (value) =>
      el(
        "option",
        { value },
        valueName(dimension, value) !== `${value}` && valueName(dimension, value),
      );
    fill(field.list, values.map(option));
  }
  field.onfocus = field.oninput = offer;
}

function connectFilters() {
  byId("add-filter").onclick = () => openFilterForm();
  byId("filter-cancel").onclick = () => byId("filter-editor").close();
  byId("filter-dimension").onchange = () => {
    renderOperators(byId("filter-operator").value);
    byId("filter-value").value = "";
  };
  offerValues(byId("filter-value"), () => byId("filter-dimension").value);
  byId("filter-form").onsubmit = (event) => {
    event.preventDefault();
    const [dimension, operator, typed] = ["dimension", "operator", "value"].map((part) =>
      byId(`filter-${part}`).value.trim(),
    );
    const filter = {
      dimension,
      operator,
      value: operator.endsWith("~") ? typed : storedValue(dimension, typed),
    };
    const others = state.filters.filter(
      (each) => ![filter, edited ?? filter].map(spell).includes(spell(each)),
    );
    byId("filter-editor").close();
    change({ filters: [...others, filter] });
  };
  byId("sites").onchange = ({ target: { value } }) => {
    const others = state.filters.filter((filter) => filter.dimension !== "site");
    change({ filters: value ? [equals("site", value), ...others] : others });
  };
}
