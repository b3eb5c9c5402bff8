// What the viewer has chosen. All of it lives in the address, so that Back and bookmarks work.
// Only language and theme live in the browser.

const SCREENS = ["overview", "funnel", "paths", "retention", "visits"];
const NO_TABLE = { table: null, search: null, sort: null };

/** The choices that are one text each: their names in the address, and which texts will do. */
const TEXT_CHOICES = {
  screen: { usual: "overview", allows: (text) => SCREENS.includes(text) },
  compare: { usual: "previous", allows: (text) => text === "off" || own(EARLIER, text) },
  metric: { allows: (text) => own(MEASURES, text) },
  interval: { allows: (text) => own(GRAINS, text) },
  goal: { allows: (text) => site.goals.includes(text) },
  hours: { allows: (text) => site.devices.includes(text) },
  table: { allows: (text) => own(LISTS, text) || own(OTHER_TABLES, text) },
  search: {},
  sort: {},
  page: {},
  visit: {},
};

/** Also `preset` or else `range`, and the lists `filters`, `tabs` and a funnel's `steps`. */
const state = {};

/** The parts of the address that meant nothing. */
let ignored = [];

const presetState = (preset) => ({ preset, range: null, interval: null });
const rangeState = (range) => ({ preset: null, range, interval: null });
const chosenRange = () => state.range ?? PRESETS[state.preset]();
const chosenGoal = () => state.goal ?? site.goals[0];

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const understood = new Set(["filter", "step", "tab"]);
  const range = { from: dayOf(given.get("from")), to: dayOf(given.get("to")) };
  if (range.from <= range.to) {
    Object.assign(state, rangeState(range));
    understood.add("from").add("to");
  } else {
    if (own(PRESETS, given.get("range"))) understood.add("range");
    Object.assign(
      state,
      presetState(understood.has("range") ? given.get("range") : openingPreset()),
    );
  }
  for (const [name, { usual = null, allows = () => true }] of Object.entries(TEXT_CHOICES)) {
    if (given.has(name) && allows(given.get(name))) understood.add(name);
    state[name] = understood.has(name) ? given.get(name) : usual;
  }
  state.filters = given.getAll("filter").map(readFilter);
  state.steps = given.getAll("step").map(readFilter);
  state.tabs = given.getAll("tab");
  ignored = [...given].filter(([name]) => !understood.has(name)).map((pair) => pair.join("="));
}

function address() {
  const { preset, range } = state;
  const parts = [
    ...Object.entries(
      preset ? { range: preset } : { from: isoOf(range.from), to: isoOf(range.to) },
    ),
    ...state.filters.map((filter) => ["filter", spell(filter)]),
    ...Object.entries(TEXT_CHOICES)
      .filter(([name, { usual }]) => state[name] && state[name] !== usual)
      .map(([name]) => [name, state[name]]),
    ...state.tabs.map((tab) => ["tab", tab]),
    ...state.steps.map((step) => ["step", spell(step)]),
  ];
  const readable = (text) => encodeURIComponent(text).replace(/%2F|%3D/g, decodeURIComponent);
  return `#${parts.map(([name, text]) => `${name}=${readable(text)}`).join("&")}`;
}

/** `isAmendment` is for typing, where each key must not become a step for Back. */
function change(choices, isAmendment = false) {
  Object.assign(state, choices);
  ignored = [];
  const write = isAmendment || address() === location.hash ? "replaceState" : "pushState";
  // A sandboxed frame, as in a mail preview, may forbid this.
  unlessForbidden(() => history[write](null, "", address()));
  render();
}

function unlessForbidden(action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    return null;
  }
}

const recall = (name) => unlessForbidden(() => localStorage.getItem(`footfall.${name}`));
const remember = (name, value) =>
  unlessForbidden(() => localStorage.setItem(`footfall.${name}`, value));
