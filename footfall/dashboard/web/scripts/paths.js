// Paths: the pages that come just before and just after one page. A click walks on to that page.

const NEIGHBOURS = 10;

function connectPaths() {
  offerValues(byId("path-page"), () => "page");
  byId("path-form").onsubmit = (event) => {
    event.preventDefault();
    change({ page: byId("path-page").value.trim() || null });
  };
}

function pathSide(side, all) {
  const found = all.filter((row) => row.side === side);
  const rows = found.map((row) => ({
    ...row,
    label: row.page ?? t(side === "before" ? "cameIn" : "left"),
    share: row.pv / row.total,
    isUnnamed: row.page == null,
    open: row.page != null && (() => change({ page: row.page })),
  }));
  const rest = found[0].total - sum(found.map((row) => row.pv));
  if (rest)
    rows.push({ label: t("other"), pv: rest, share: rest / found[0].total, isUnnamed: true });
  const table = { title: t(side), heading: t(side), columns: ["pv", "share"] };
  return el("div", { id: `paths-${side}` }, barTable(table, rows, side));
}

async function busiestPage(signal) {
  const { rows } = await ask({ measures: ["pv"], by: ["page"], sort: "-pv", limit: 1 }, signal);
  if (!rows[0]?.page) throw new Unanswerable(t("nothingInRange"));
  return rows[0].page;
}

section("paths-rows", {
  screen: "paths",
  choices: () => state.page,
  async draw(signal) {
    const page = state.page ?? (source.isServer ? await busiestPage(signal) : "");
    byId("path-page").value = page;
    const rows = await askJourney("paths", { page, limit: NEIGHBOURS }, signal);
    if (rows.length === 0) throw new Unanswerable(t("noSuchPage"));
    const wholeTable = async () => ({
      id: "paths",
      keys: ["side", "page"],
      columns: ["pv"],
      rows: await askJourney("paths", { page }),
    });
    const centre = el(
      "div.path-centre",
      {},
      el("bdi", {}, page),
      el("b", {}, asCount(rows[0].total)),
      el("span.note", {}, wordFor("measures", "pv")),
    );
    fill(
      byId("paths-rows"),
      el("div.path", {}, pathSide("before", rows), centre, pathSide("after", rows)),
      el("footer", {}, el("p.note", {}, t("pathsExplained")), saveButtons("paths", wholeTable)),
    );
  },
});
