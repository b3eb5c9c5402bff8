// Accounts for every line: from lines read to requests, and from requests to page views.

function ledger(heading, [first, ...deductions], last) {
  const line = ([key, count, reason], sign) =>
    el(
      reason ? "tr.deduction.reason" : sign ? "tr.deduction" : "tr",
      { id: `lines-${reason ?? key}`, style: `--bar: ${ratio(count, first[1]) ?? 0}` },
      el("th", { scope: "row" }, reason ? valueName("reason", reason) : wordFor("lineNames", key)),
      el("td.gauge", { "aria-hidden": true }, el("i")),
      el("td.count", {}, sign && count && !reason ? `${sign} ` : null, asCount(count)),
    );
  const lines = [line(first), ...deductions.map((each) => line(each, "−")), line(last)];
  return el("table.ledger", {}, el("caption", {}, heading), el("tbody", {}, lines));
}

/** The chosen range's requests by kind, with the reason for each line of a disguised bot. */
async function requestLedger(signal) {
  const count = (question) =>
    ask({ measures: ["requests"], sort: "-requests", ...question }, signal);
  const kinds = await count({ by: ["kind"] });
  const line = (kind) => [kind, kinds.rows.find((row) => row.kind === kind)?.requests ?? 0];
  const [views, bots, ...others] = site.kinds.map(line);
  const disguised = line("disguised_bot");
  const reasons = disguised[1] ? (await count({ by: ["reason"], report: "bots" })).rows : [];
  const deductions = [
    bots,
    disguised,
    ...reasons
      .filter(({ reason }) => reason !== "user_agent")
      .map((row) => ["reason", row.requests, row.reason]),
    ...others.filter(([kind, requests]) => kind !== "ignored" || requests),
  ];
  return ledger(viewInWords(), [["requests", kinds.totals.requests ?? 0], ...deductions], views);
}

function drawLines(ofRange) {
  const { read, blank, rejects, events } = site.lines;
  const ofAll = ledger(t("everyLog"), Object.entries({ read, blank, rejects }), ["events", events]);
  fill(
    byId("lines").querySelector(".body"),
    el("div", {}, ofAll, el("p.note", {}, t("linesExplained"))),
    ofRange,
  );
}

section("lines", {
  draw: async (signal) => drawLines(await requestLedger(signal)),
  excuse: (reason) => drawLines(el("p.empty", {}, reason)),
});
