// The latest visits, and one of them step by step. Nothing here says who made it.

const VISITS_SHOWN = 50;

/** The site's own clock at an instant, from how far its session's first hour is from UTC. */
function localTime(instant, { day, hour, hour_start }) {
  const offset = day * DAY_MS + hour * 3_600_000 - Date.parse(hour_start);
  return new Date(Date.parse(instant) + offset).toISOString().slice(11, 19);
}

function visitFacts(visit) {
  const name = (dimension) => nameOf(dimension)(visit);
  const place = name("city") ?? name("province") ?? name("country");
  return joined(name("source") ?? name("channel"), place, name("device"), visit.browser);
}

function visitButton(visit, isOpen) {
  const content = [
    el(
      "span.when",
      {},
      `${asDate(visit.day, "monthDay")} ${localTime(visit.start, visit).slice(0, 5)}`,
    ),
    el("bdi.where", {}, visit.first_page ?? t("unknown")),
    el(
      "span.length",
      {},
      visit.goals.map((goal) => el("bdi.badge", {}, goal)),
      t(visit.views === 1 ? "onePage" : "pagesAndTime", {
        count: asCount(visit.views),
        time: asDuration(visit.duration_s),
      }),
    ),
    el("span.note", {}, visitFacts(visit)),
  ];
  const key = isOpen ? null : visit.session_key;
  return button(
    "visit",
    {
      id: `visit-${visit.session_key}`,
      "aria-expanded": isOpen,
      click: () => change({ visit: key }),
    },
    content,
  );
}

function visitSteps(visit, steps) {
  const item = ({ time, page, goal, seconds_to_next: seconds }) =>
    el(
      goal ? "li.reached" : "li",
      {},
      el("span.when", {}, localTime(time, visit)),
      el("bdi", {}, goal ? t("reachedGoal", { goal }) : (page ?? t("unknown"))),
      !goal && el("span.note", {}, seconds == null ? t("left") : asDuration(seconds)),
    );
  return el("ol.timeline", { id: "visit-steps" }, steps.map(item));
}

section("visits-rows", {
  screen: "visits",
  choices: () => state.visit,
  async draw(signal) {
    const visits = await askJourney("visits", { limit: VISITS_SHOWN }, signal);
    if (visits.length === 0) throw new Unanswerable(t("nothingInRange"));
    const open = visits.find((visit) => visit.session_key === state.visit);
    const question = open && {
      span: { from: open.day, to: open.day },
      session_key: open.session_key,
    };
    const steps = open && (await source.journey("visit", question, signal));
    const item = (visit) =>
      el("li", {}, visitButton(visit, visit === open), visit === open && visitSteps(visit, steps));
    const note = sentences(
      state.visit && !open && t("visitGone"),
      t("visitsExplained", { count: visits.length }),
    );
    fill(
      byId("visits-rows"),
      el("ol.visits", {}, visits.map(item)),
      el("footer", {}, el("p.note", {}, note)),
    );
  },
});
