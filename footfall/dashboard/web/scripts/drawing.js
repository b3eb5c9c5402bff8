// Draws the page section by section: the headline first, then what is in view, then the rest.
// A section is drawn again only when a choice that it depends on has changed.

const sections = [];

/**
 * `draw(signal)` asks and fills. If it gets no answer, `excuse(reason)` says why in its place.
 * `choices()` are those that matter to it, beside the range, the filters and the language.
 */
function section(id, { screen = "overview", choices = () => null, isFirst, draw, excuse }) {
  excuse ??= (reason) => fill(byId(id), el("p.empty", {}, reason));
  sections.push({ id, screen, choices, isFirst, draw, excuse, drawn: null, work: null });
}

/** Asks about the chosen range and filters. `where` adds filters of a list's own. */
async function ask({ where = [], by = [], span = chosenRange(), ...question }, signal) {
  checkFilters(state.filters, question.measures);
  const filters = [...state.filters, ...where];
  const answer = await source.table({ ...question, by, span, filters }, signal);
  signal?.throwIfAborted();
  return answer;
}

/** As `ask`, for the screens that follow sessions and visitors. */
async function askJourney(name, question, signal) {
  checkFilters(state.filters, ["sessions"]);
  return source.journey(name, { span: chosenRange(), filters: state.filters, ...question }, signal);
}

const stampOf = ({ choices }) =>
  JSON.stringify([chosenRange(), state.filters, language, choices()]);

async function drawSection(each, stamp, signal) {
  try {
    await null; // Even a section that fails at once must end after `start` has returned.
    await each.draw(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Unanswerable)) throw error;
    each.excuse(error.message);
  }
  if (signal.aborted) return;
  Object.assign(each, { drawn: stamp, work: null });
  byId(each.id).setAttribute("aria-busy", false);
}

function start(each) {
  if (!each.work) {
    const [stamp, controller] = [stampOf(each), new AbortController()];
    each.drawn = null;
    each.work = { stamp, controller, done: drawSection(each, stamp, controller.signal) };
  }
  return each.work.done;
}

/** How far out of view a section is, in pixels. */
function distanceOf({ id }) {
  const { top, bottom } = byId(id).getBoundingClientRect();
  return Math.max(0, top - innerHeight, -bottom);
}

let latestRender = 0;

async function render({ isQuiet = false } = {}) {
  const turn = ++latestRender;
  document.body.setAttribute("aria-busy", true);
  document.body.classList.toggle("quiet-update", isQuiet);
  renderControls();
  const isDue = (each) =>
    [null, state.screen].includes(each.screen) && each.drawn !== stampOf(each);
  for (const each of sections) {
    if (each.work && (each.work.stamp !== stampOf(each) || !isDue(each))) {
      each.work.controller.abort();
      each.work = null;
    }
    byId(each.id).setAttribute("aria-busy", isDue(each));
  }

  await Promise.all(sections.filter((each) => each.isFirst && isDue(each)).map(start));
  while (turn === latestRender) {
    const due = sections.filter(isDue).sort((a, b) => distanceOf(a) - distanceOf(b));
    if (due.length === 0) return document.body.setAttribute("aria-busy", false);
    // What is out of view comes one at a time, and leaves the server free for the next click.
    const inView = due.filter((each, i) => i === 0 || distanceOf(each) === 0);
    // So do long scans, which slow each other. What changed can add up the panels' rows.
    const next = inView.find((each) => !each.id.startsWith("changes-")) ?? inView[0];
    await Promise.all((source.isServer && !source.isQuick ? [next] : inView).map(start));
  }
}

let postponed = null;

/** For new figures. The old ones stay as they are until then, so that a live page does not blink. */
function renderAgain() {
  clearTimeout(postponed);
  if (document.body.ariaBusy === "true") return void (postponed = setTimeout(renderAgain, 200));
  for (const each of sections) each.drawn = null;
  render({ isQuiet: true });
}
