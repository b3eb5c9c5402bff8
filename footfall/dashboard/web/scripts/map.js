// China's 34 divisions as equal tiles, so that no border is drawn. map.css places them.

const SHADES = 5;

/** Where a name that is too long for a phone's tile may break. */
const SYLLABLES =
  /^(Heilong|Guang|Chong|Shang|Shan(?=dong)|Zhe|Xin|Liao|Qing|Ning|Jiang|Gui|Si|Shaan)/;

function tileMap({ rows, columns: [measure] }) {
  const counts = new Map(rows.map((row) => [row.china_province, row[measure]]));
  const most = Math.max(0, ...site.divisions.map(({ name }) => counts.get(name) ?? 0));
  // Under a filter on provinces the others have no figure, and a click moves the filter to them.
  const isNarrowed = state.filters.some((filter) => filter.dimension === "province");

  function tile({ name, code }) {
    const count = counts.get(name) ?? 0;
    const picks = [equals("province", name)];
    const letters = code.slice(3);
    const figure =
      (count > 0 || !isNarrowed) && `${wordFor("measures", measure)} ${asCount(count)}`;
    const description = joined(provinceName(name), figure);
    const text = provinceName(name).replace(SYLLABLES, "$1\u00ad");
    return choice(`tile-${letters}`, text, isChosen(picks), () => toggleFilters(picks), {
      style: `grid-area: ${letters}`,
      // By square root, or one large province would leave all the others pale.
      "data-shade": count ? Math.ceil(Math.sqrt(count / most) * SHADES) : 0,
      title: description,
      "aria-label": description,
      disabled: count || isNarrowed ? null : "",
    });
  }

  const swatches = Array.from({ length: SHADES }, (_, i) => el("i", { "data-shade": i + 1 }));
  const key = most > 0 && el("div.key", { "aria-hidden": true }, "1", swatches, asCount(most));
  return el("div.map", {}, el("div.tiles", { role: "group" }, site.divisions.map(tile), key));
}
