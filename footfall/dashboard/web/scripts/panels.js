// The panels of ranked lists, each with a tab for every list in it.

const PANELS = {
  content: { lists: ["pages", "entryPages", "exitPages", "topics", "groups", "hosts"], rows: 8 },
  acquisition: {
    lists: ["channels", "sources", "referrers", "campaigns", "media", "searchTerms", "siteSearch"],
    rows: 8,
  },
  china: { lists: ["provinces"], rows: 10, figure: (table) => tileMap(table) },
  world: { lists: ["countries", "regions", "cities"], rows: 10 },
  technology: { lists: ["devices", "browsers", "systems"], rows: 7 },
  conversion: { lists: ["goals", "goalsByChannel", "goalsByDevice", "goalsByProvince"], rows: 6 },
  carriers: { lists: ["networks", "networkTypes"], rows: 6 },
  files: { lists: ["downloads"], rows: 6 },
  broken: { lists: ["brokenLinks"], rows: 7 },
  server: { lists: ["errors", "bots", "latency", "statuses"], rows: 7 },
};

const offeredLists = (name) =>
  PANELS[name].lists.filter((id) => !(LISTS[id].optional && obstacle(LISTS[id])));

function chosenList(name) {
  const offered = offeredLists(name);
  const usual = offered.find((id) => !obstacle(LISTS[id])) ?? offered[0];
  return offered.find((id) => state.tabs.includes(id)) ?? usual;
}

function renderPanelHeader(name) {
  const others = state.tabs.filter((id) => !PANELS[name].lists.includes(id));
  const tab = (id) =>
    choice(`tab-${id}`, wordFor("tabs", id), id === chosenList(name), () =>
      change({ tabs: [...others, id] }),
    );
  const offered = offeredLists(name);
  const tabs = offered.length > 1 && el("div.tabs", { role: "group" }, offered.map(tab));
  fill(byId(`${name}-header`), el("h2", {}, t(name)), tabs);
}

async function drawPanel(name, signal) {
  const id = chosenList(name);
  const reason = site.days.length > 0 && obstacle(LISTS[id]);
  if (reason) throw new Unanswerable(reason);
  const { rows, figure } = PANELS[name];
  const isEmpty = site.days.length === 0;
  const table =
    !isEmpty && (await listTable(id, { width: 2, limit: figure ? undefined : rows }, signal));
  if (isEmpty || table.rows.length === 0) throw new Unanswerable(t("nothingInRange"));
  const open = button("more", { id: `details-${name}`, click: () => openTable(id) }, t("details"));
  fill(
    byId(`${name}-rows`),
    el("div.body", {}, figure?.(table), barTable(table, table.rows.slice(0, rows), name)),
    el("footer", {}, el("p.note", {}, table.note), open),
  );
}

for (const name of Object.keys(PANELS)) {
  byId(name).append(el("header", { id: `${name}-header` }), el("div.rows", { id: `${name}-rows` }));
  section(`${name}-rows`, {
    choices: () => [chosenList(name), state.goal],
    draw: (signal) => drawPanel(name, signal),
  });
}
