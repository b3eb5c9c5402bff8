// Page views by weekday and hour, for all devices or one.

const A_MONDAY = dayOf("2024-01-01");

/** 7 rows of 24 cells. `days` counts the times that the logs cover the hour, for a fair average. */
async function weekGrid(signal) {
  const where = state.hours && offersDevices() ? [equals("device", state.hours)] : [];
  const { rows } = await ask({ measures: ["pv"], by: ["day", "hour"], where }, signal);
  const views = new Map(rows.map((row) => [row.day * 24 + row.hour, row.pv]));
  const byWeekday = groupBy(loggedDays(chosenRange()), weekdayOf);
  return Array.from({ length: 7 }, (_, number) =>
    Array.from({ length: 24 }, (_, hour) => {
      const covers = (day) => hoursOf(day)[0] <= hour && hour < hoursOf(day)[1];
      const days = (byWeekday.get(number) ?? []).filter(covers);
      const pv = sum(days.map((day) => views.get(day * 24 + hour)));
      const weekday = asDate(A_MONDAY + number, "weekday");
      return {
        weekday,
        hour,
        label: `${weekday} ${asHour(hour)}`,
        pv,
        average_pv: ratio(pv, days.length),
      };
    }),
  );
}

function plotHeatmap(grid) {
  const averages = grid.map((cells) => cells.map((cell) => cell.average_pv));
  const line = (measure, cell) => `${wordFor("measures", measure)}  ${written(measure, cell)}`;
  const describe = (cell) =>
    `${cell.label}<br><b>${line("average_pv", cell)}</b><br>${line("pv", cell)}`;
  const shades = Array.from({ length: SHADES + 1 }, (_, i) => [i / SHADES, themed(`--shade-${i}`)]);
  const cells = { type: "heatmap", showscale: false, xgap: 3, ygap: 3, zmin: 0 };
  const traces = [
    // Hours that the log does not cover stay as faint outlines of the week.
    {
      ...cells,
      z: grid.map((row) => row.map(() => 0)),
      colorscale: [0, 1].map((end) => [end, themed("--page")]),
      zmax: 1,
      hoverinfo: "skip",
    },
    {
      ...cells,
      z: averages,
      zmax: Math.max(...averages.flat()) || 1,
      colorscale: shades,
      hoverongaps: false,
      hoverinfo: "text",
      text: grid.map((row) => row.map(describe)),
    },
  ];
  const hours = byId("heatmap").clientWidth < 520 ? [0, 6, 12, 18] : [0, 3, 6, 9, 12, 15, 18, 21];
  drawChart(byId("heatmap"), traces, {
    margin: { l: 38, r: 0, t: 2, b: 24, pad: 3 },
    xaxis: axis(ticksAt(hours, asHour)),
    yaxis: axis({
      ...ticksAt([...grid.keys()], (weekday) => asDate(A_MONDAY + weekday, "weekday")),
      autorange: "reversed",
    }),
  });
}

/** Under a filter on devices, the tabs could only contradict it. */
const offersDevices = () =>
  isFilled("device") && !state.filters.some((each) => each.dimension === "device");

function renderHeatmapTabs() {
  const tab = (device) => {
    const name = device ? valueName("device", device) : t("allDevices");
    return choice(`heatmap-${device ?? "all"}`, name, device === state.hours, () =>
      change({ hours: device }),
    );
  };
  fill(byId("heatmap-devices"), offersDevices() && [null, ...site.devices].map(tab));
}

section("heatmap-area", {
  choices: () => [state.hours, themed("--ink"), byId("heatmap-area").clientWidth],
  async draw(signal) {
    const [grid] = await Promise.all([weekGrid(signal), startPlotly(signal)]);
    signal.throwIfAborted();
    excuseChart("heatmap");
    plotHeatmap(grid);
  },
  excuse: (reason) => excuseChart("heatmap", reason),
});

async function heatmapTable(signal) {
  const rows = (await weekGrid(signal)).flat().filter((cell) => cell.average_pv != null);
  const heading = wordFor("grains", "hour");
  return { heading, keys: ["weekday", "hour"], columns: ["average_pv", "pv"], rows };
}
