// Retention: of each week's new visitors, the share who came again in each later week.

const WEEKS_SHOWN = 12;

function cohortRow(cohort, counts, weeks, most) {
  const size = counts.get(0);
  const weekOf = (later) => shifted({ from: cohort, to: cohort + 6 }, 7 * later);
  const wholeDays = (week) => loggedDays(week).filter((day) => !(day in site.partialDays)).length;

  function cell(later) {
    if (loggedDays(weekOf(later)).length === 0) return el("td");
    const count = counts.get(later) ?? 0;
    const isShort = wholeDays(weekOf(later)) < 7;
    const title = joined(
      asRange(weekOf(later)),
      `${asCount(count)} / ${asCount(size)}`,
      isShort && t("inPart"),
    );
    const shade = count ? Math.ceil((count / size / most) * SHADES) : 0;
    return el(
      "td",
      { title, "data-shade": Math.min(shade, SHADES) },
      asPercent(count / size),
      isShort && "*",
    );
  }
  const name = el(
    "th",
    { scope: "row", title: asRange(weekOf(0)) },
    asDate(cohort, "monthDay"),
    wholeDays(weekOf(0)) < 7 && "*",
  );
  return el("tr", {}, name, el("td.size", {}, asCount(size)), weeks.map(cell));
}

section("retention-rows", {
  screen: "retention",
  async draw(signal) {
    const rows = await askJourney("retention", {}, signal);
    if (rows.length === 0) throw new Unanswerable(t("nothingInRange"));
    const cohorts = [...groupBy(rows, (row) => row.cohort)].map(([cohort, some]) => [
      cohort,
      new Map(some.map((row) => [row.weeks_later, row.visitors])),
    ]);
    const elapsed = Math.floor((site.span.last - rows[0].cohort) / 7);
    const weeks = daysOf({ from: 1, to: Math.max(1, Math.min(WEEKS_SHOWN, elapsed)) });
    const most = Math.max(
      ...cohorts.flatMap(([, counts]) =>
        weeks.map((later) => (counts.get(later) ?? 0) / counts.get(0)),
      ),
    );
    const titles = [
      t("firstWeek"),
      wordFor("measures", "new_visitors"),
      ...weeks.map((count) => t("weeksLater", { count })),
    ];
    const table = el(
      "table.cohorts",
      {},
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          titles.map((title) => el("th", { scope: "col" }, title)),
        ),
      ),
      el(
        "tbody",
        {},
        cohorts.map(([cohort, counts]) => cohortRow(cohort, counts, weeks, most)),
      ),
    );
    const saved = {
      id: "retention",
      keys: ["cohort"],
      columns: ["weeks_later", "visitors"],
      rows: rows.map((row) => ({ ...row, cohort: isoOf(row.cohort) })),
    };
    const note = sentences(
      t("retentionExplained"),
      table.textContent.includes("*") && t("starExplained"),
    );
    const hasEarlier = rows[0].cohort > site.span.first && state.preset !== "all";
    fill(
      byId("retention-rows"),
      el("div.scroller", { tabindex: 0 }, table),
      hasEarlier &&
        button(
          "more",
          { id: "all-cohorts", click: () => change(presetState("all")) },
          t("allCohorts"),
        ),
      el(
        "footer",
        {},
        el("p.note", {}, note),
        saveButtons("retention", () => saved),
      ),
    );
  },
});
