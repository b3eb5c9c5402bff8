// The dialog that holds a whole table, to search, sort and take away.

const ROWS_AT_A_TIME = 200;

/** The tables that are no ranked lists. Each gives all its rows, in order of time. */
const OTHER_TABLES = {
  trend: (signal) => trendTable(signal),
  heatmap: (signal) => heatmapTable(signal),
};

let rowsShown = ROWS_AT_A_TIME;

function openTable(id) {
  rowsShown = ROWS_AT_A_TIME;
  change({ ...NO_TABLE, table: id });
}

async function chosenTable(limit, signal) {
  const { table: id, search, sort } = state;
  if (own(LISTS, id)) return listTable(id, { search: search ?? "", sort, limit }, signal);
  const table = await OTHER_TABLES[id](signal);
  const view = { by: ["label"], search: search ? [search] : [], sort, limit };
  return { ...table, ...listing(table.rows, view), id, sort };
}

function sortingHeading(table, column, title) {
  const order = { [column]: "ascending", [`-${column}`]: "descending" }[table.sort] ?? null;
  const startsAscending = !own(MEASURES, column);
  const isAscending = order ? order === "descending" : startsAscending;
  const click = () => change({ sort: isAscending ? column : `-${column}` }, true);
  // A share is in the order of the first column.
  const content = column === "share" ? title : button("", { id: `sort-${column}`, click }, title);
  return el("th", { scope: "col", "aria-sort": order }, content);
}

async function drawDetails(signal) {
  const table = await chosenTable(rowsShown, signal);
  const { rows, columns, total } = table;
  const hidden = table.count - rows.length;
  const headings = [
    sortingHeading(table, table.keys[0], table.heading),
    columns.map((measure) => sortingHeading(table, measure, columnTitle(measure, table))),
  ];
  function showMore() {
    rowsShown *= 2;
    render();
  }
  fill(
    byId("details-rows"),
    el(
      "table.full",
      {},
      el("thead", {}, el("tr", {}, headings)),
      el(
        "tbody",
        {},
        rows.map((row) => bodyRow(row, columns, "details")),
      ),
      total && rows.length > 0 && el("tfoot", {}, bodyRow(total, columns)),
    ),
    rows.length === 0 && el("p.empty", {}, t(state.search ? "noMatch" : "nothingInRange")),
    hidden > 0 &&
      button(
        "more",
        { id: "more-rows", click: showMore },
        t("moreRows", { count: asCount(hidden) }),
      ),
  );
  fill(
    byId("details-foot"),
    el("p.note", {}, table.note),
    saveButtons("details", () => chosenTable()),
  );
}

section("details-rows", {
  screen: null,
  isFirst: true,
  choices: () =>
    state.table && [
      state.table,
      state.search,
      state.sort,
      state.goal,
      state.interval,
      state.hours,
      rowsShown,
    ],
  draw: (signal) => state.table && drawDetails(signal),
  excuse(reason) {
    fill(byId("details-rows"), el("p.empty", {}, reason));
    fill(byId("details-foot"));
  },
});

function renderDialog() {
  const dialog = byId("details");
  if (!state.table) return dialog.close();
  fill(byId("details-title"), wordFor("lists", state.table));
  fill(byId("details-view"), viewInWords());
  if (byId("search").value !== (state.search ?? "")) byId("search").value = state.search ?? "";
  if (dialog.open) return;
  for (const id of ["details-rows", "details-foot"]) fill(byId(id));
  dialog.showModal();
}

function connectDialog() {
  const close = () => change(NO_TABLE);
  byId("close").onclick = close;
  byId("details").oncancel = close;
  byId("details").onmousedown = (event) => {
    if (event.target === event.currentTarget) close(); // On the backdrop.
  };
  byId("search").oninput = (event) => change({ search: event.target.value }, true);
}
