// Filters, written as the command line and the API write them: `device=mobile`, `page~/blog/`.

const OPERATORS = ["=", "!=", "~", "!~", ">=", "<=", ">", "<"];

const equals = (dimension, value) => ({ dimension, operator: "=", value: String(value ?? "") });
const spell = ({ dimension, operator, value }) => dimension + operator + value;

/** Earlier releases wrote `device:mobile`. Text that is no filter becomes one that fits nothing. */
function readFilter(text) {
  const [, dimension, operator, value] = text.match(/^(\w+)(!=|!~|>=|<=|[=~<>:])(.*)$/s) ?? [];
  if (!dimension) return { dimension: text, operator: "", value: "" };
  return { dimension, operator: operator === ":" ? "=" : operator, value };
}

const isUnderstood = ({ dimension, operator }) => !!operator && !!own(site.dimensions, dimension);

/** Whether a row at hand passes. Several values for one dimension mean any of them. */
function passesAll(row, filters) {
  function passes({ dimension, operator, value }) {
    const cell = String(row[dimension] ?? "");
    if (/[<>]/.test(operator)) throw new Unanswerable(t("onlyServer"));
    const isFound =
      operator.endsWith("~") && value
        ? cell.toLowerCase().includes(value.toLowerCase())
        : cell === value;
    return isFound !== operator.startsWith("!");
  }
  const alternatives = (filter) =>
    filters.filter(
      (each) =>
        each === filter ||
        (each.operator === "=" &&
          spell({ ...each, value: "" }) === spell({ ...filter, value: "" })),
    );
  return filters.every((filter) => alternatives(filter).some(passes));
}

/** The words for a filter's dimension, its operator and its value. */
function filterWords(filter) {
  const { dimension, operator, value } = filter;
  if (!isUnderstood(filter)) return ["", "", spell(filter)];
  const name = !value ? t("unknown") : operator.endsWith("~") ? value : valueName(dimension, value);
  return [wordFor("dimensions", dimension), wordFor("operators", operator), name];
}

const describeFilter = (filter) => filterWords(filter).filter(Boolean).join(" ");

const tableOfMeasure = (measure) => own(site.measures, measure)?.table ?? "page_views";

/** Under a filter such as a bot or a status there are no page views, so requests are counted. */
const countsRequests = () =>
  state.filters.some(({ dimension }) => `${own(site.dimensions, dimension)}` === "events");

/** Throws if the filters are mistyped, or do not go with the measures. */
function checkFilters(filters, measures) {
  const mistyped = filters.find((filter) => !isUnderstood(filter));
  if (mistyped) throw new Unanswerable(t("mistypedFilter", { text: spell(mistyped) }));
  if (!filters.every((filter) => source.canFilterBy(filter.dimension)))
    throw new Unanswerable(t("onlyServer"));
  for (const isOfRequests of measures.map((measure) => tableOfMeasure(measure) === "events")) {
    const fits = (table) => (table === "events") === isOfRequests;
    const misfit = filters.find(({ dimension }) => !site.dimensions[dimension].some(fits));
    if (!misfit) continue;
    const name = wordFor("dimensions", misfit.dimension);
    throw new Unanswerable(t(isOfRequests ? "notOfRequests" : "notOfSessions", { name }));
  }
}

const isChosen = (filters) =>
  filters.every((filter) => state.filters.some((each) => spell(each) === spell(filter)));

/** Adds filters in place of other values of their dimensions, or takes them away if they are there. */
function toggleFilters(filters) {
  const isReplaced = (each) =>
    each.operator === "=" && filters.some((f) => f.dimension === each.dimension);
  const others = state.filters.filter((each) => !isReplaced(each));
  change({
    filters: isChosen(filters) ? others : [...others, ...filters],
    ...NO_TABLE,
    visit: null,
  });
}
