// Draws the rows of a table. A table has a `title`, a `heading` over its names, `columns` of
// measures, and `rows`, each with a `label`, any `detail`, and any filters that it `picks`.

function nameCell(row, place) {
  const text = [el("bdi.label", {}, row.label), row.detail && el("bdi.detail", {}, row.detail)];
  const title = joined(row.label, row.detail);
  if (row.open) return button("name", { title, click: row.open }, text);
  if (!row.picks) return el("div.name", { title }, text);
  const id = `${place}-${row.picks.map(spell)}-${row.detail ?? ""}`;
  const attributes = { class: "name", title: t("filterBy", { name: title }) };
  return choice(id, text, isChosen(row.picks), () => toggleFilters(row.picks), attributes);
}

function bodyRow(row, columns, place, attributes = {}) {
  const cell = (measure) =>
    el(
      isNoisy(row, measure) ? "td.noisy" : "td",
      { "data-measure": measure },
      written(measure, row),
    );
  return el(
    row.isUnnamed ? "tr.unnamed" : "tr",
    attributes,
    el("th", { scope: "row" }, nameCell(row, place)),
    columns.map(cell),
  );
}

/** Conversions are of one goal, which their column names. */
function columnTitle(measure, { goal }) {
  const name = wordFor("measures", measure);
  return goal && isOfAGoal(measure) ? [name, el("bdi.goal", {}, goal)] : name;
}

/** Rows as ranked bars, drawn against the largest that has a name. */
function barTable(table, rows, place) {
  const [first] = table.columns;
  const most = Math.max(...rows.map((row) => (row.isUnnamed ? 0 : (row[first] ?? 0))));
  const width = (row) => (row.isUnnamed ? 0 : (ratio(row[first], most) ?? 0));
  const titles = [table.heading, ...table.columns.map((measure) => columnTitle(measure, table))];
  const headings = titles.map((title) => el("th", { scope: "col" }, title));
  const bars = rows.map((row) =>
    bodyRow(row, table.columns, place, { style: `--bar: ${width(row)}` }),
  );
  return el(
    "table.bars",
    { "aria-label": table.title },
    el("thead", {}, el("tr", {}, headings)),
    el("tbody", {}, bars),
  );
}

/** The range and the filters, for a table that is read apart from the page. */
const viewInWords = () => joined(asRange(chosenRange()), ...state.filters.map(describeFilter));
