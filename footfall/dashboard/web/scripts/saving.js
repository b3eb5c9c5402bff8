// Takes a table away, as a CSV file or on the clipboard: every row, with stored values and plain
// numbers, under the names that the reports use.

// The same rule as in footfall/export/spreadsheets.py.
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

function plainCell(value) {
  if (typeof value === "number") return String(Number(value.toFixed(6)));
  const text = String(value ?? "").replace(FORMULA, "'$&");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function asText({ keys, columns, rows, goal }, separator) {
  const names = [...keys, ...(goal && columns.some(isOfAGoal) ? ["goal"] : []), ...columns];
  const cells = (row) =>
    pick({ goal, ...row, ...(row.isRest && { [keys[0]]: `(${row.label})` }) }, names);
  const lines = [names, ...rows.map((row) => Object.values(cells(row)))];
  return lines.map((line) => `${line.map(plainCell).join(separator)}\r\n`).join("");
}

function download(table) {
  const { from, to } = chosenRange();
  // Without the mark, Excel reads the file in the system's code page.
  const file = new Blob(["\ufeff", asText(table, ",")], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  el("a", { href, download: `${table.id}_${isoOf(from)}_${isoOf(to)}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function copy(table, beside) {
  const text = asText(table, "\t");
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Browsers keep that API from pages that come over plain HTTP.
    const field = el("textarea", {}, text);
    beside.after(field);
    field.select();
    const isCopied = document.execCommand("copy");
    field.remove();
    if (!isCopied) throw new Unanswerable(t("notCopied"));
  }
}

/** `wholeTable()` gives every row. */
function saveButtons(place, wholeTable) {
  const outcome = el("span.note", { role: "status" });
  const saver = (name, save) => {
    async function click({ currentTarget }) {
      fill(outcome, "…");
      try {
        const table = await wholeTable();
        await save(table, currentTarget);
        fill(outcome, t(`${name}Done`, { count: asCount(table.rows.length) }));
      } catch (error) {
        if (!(error instanceof Unanswerable)) throw error;
        fill(outcome, error.message);
      }
    }
    return button("more", { id: `${name}-${place}`, click }, t(name));
  };
  return el("div.saving", {}, outcome, saver("copy", copy), saver("csv", download));
}
