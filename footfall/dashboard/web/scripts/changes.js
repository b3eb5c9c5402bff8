// What changed: the few pages, sources, places and bots that account for most of a rise or a fall.

const CAUSES = {
  pages: { by: ["page"] },
  sources: LISTS.sources,
  places: {
    by: ["province", "country"],
    name: (row) => nameOf("province")(row) ?? nameOf("country")(row),
    picks: (row) => valuesOf(row.province ? "province" : "country")(row),
  },
  bots: { by: ["bot"], report: "bots" },
};

function moverRow(cause, row, largest) {
  const picks = (cause.picks ?? valuesOf(cause.by[0]))(row);
  const named = {
    label: (cause.name ?? nameOf(cause.by[0]))(row) ?? t("unknown"),
    detail: cause.detail?.(row) || null,
    picks: picks.every((filter) => source.canFilterBy(filter.dimension)) ? picks : null,
  };
  const moved = row.now - row.before;
  const relative = row.before
    ? `${asSigned(Math.round((100 * moved) / row.before))}%`
    : t("fromNone");
  const title = t("against", { now: asCount(row.now), before: asCount(row.before) });
  return el(
    "tr",
    { style: `--bar: ${moved / largest}` },
    el("th", { scope: "row" }, nameCell(named, "changes")),
    el(
      "td",
      { title, "data-measure": "change" },
      row.isFloor ? t("orMore", { count: asSigned(moved) }) : asSigned(moved),
    ),
    el("td", { title, "data-measure": "relative" }, !row.isFloor && relative),
  );
}

async function causeBody(name, { now: span, shift }, signal) {
  const cause = CAUSES[name];
  const { by, report } = cause;
  const measure = report || (countsRequests() && name !== "sources") ? "requests" : "pv";
  checkFilters(state.filters, [measure]);
  const question = { measures: [measure], by, report, span, filters: state.filters };
  const { now, before, movers } = await source.changes(question, shift, signal);
  signal.throwIfAborted();

  const moved = now - before;
  if (moved === 0) return { content: el("p.note", {}, t("noChange")) };
  const total = `${wordFor("measures", measure)} ${asSigned(moved)}`;
  const way = moved > 0 ? "Rise" : "Fall";
  if (movers.length === 0) return { total, content: el("p.note", {}, t(`spread${way}`)) };
  const share = sum(movers.map((row) => row.now - row.before)) / moved;
  const verdict = t(share > 1.005 ? `beyond${way}` : `shareOf${way}`, {
    share: `${Math.round(share * 100)}%`,
  });
  const rows = movers.map((row) => moverRow(cause, row, movers[0].now - movers[0].before));
  const table = el(`table.bars.${way.toLowerCase()}`, {}, el("tbody", {}, rows));
  return { total, content: [table, el("p.note", {}, verdict)] };
}

function drawCause(name, { total, content }) {
  const heading = el("h3", {}, wordFor("causes", name), total && el("span.note", {}, total));
  fill(byId(`changes-${name}`), heading, content);
}

function renderChangesFrame() {
  const compared = comparison();
  byId("changes").hidden = !compared?.now;
  fill(byId("changes-note"), compared?.now && t("sinceRange", { range: asRange(compared.before) }));
}

for (const name of Object.keys(CAUSES)) {
  section(`changes-${name}`, {
    choices: comparisonChoices,
    async draw(signal) {
      const compared = comparison();
      if (compared?.now) drawCause(name, await causeBody(name, compared, signal));
    },
    excuse: (reason) => drawCause(name, { content: el("p.note", {}, reason) }),
  });
}
