// What the plotly charts share. plotly reads markup in labels, so they get numbers, dates and the
// page's own words, and never any text from a log.

/** What a card has room for on A4 or Letter paper, in CSS pixels. */
const PRINTED_WIDTH = 640;

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** plotly takes longer to start than all the rest, so the figures are painted first. */
async function loadPlotly() {
  await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
  if (byId("plotly")) return document.body.append(el("script", {}, byId("plotly").textContent));
  await new Promise((load, fail) => {
    const error = () => fail(new Unanswerable(t("noServer")));
    document.body.append(el("script", { src: "plotly.js", load, error }));
  });
}

let plotlyLoaded = null;

async function startPlotly(signal) {
  await (plotlyLoaded ??= loadPlotly().catch((error) => {
    plotlyLoaded = null;
    throw error;
  }));
  signal.throwIfAborted();
}

/** Shows a reason in place of a chart, or with none, the chart again. */
function excuseChart(id, reason = null) {
  byId(id).hidden = reason != null;
  byId(`${id}-table`).hidden = reason != null;
  fill(byId(`${id}-excuse`), reason);
}

function axis(options) {
  const tickfont = { size: 12, color: themed("--muted") };
  const plain = { fixedrange: true, showgrid: false, zeroline: false, showline: false, ticks: "" };
  return { ...plain, tickfont, tickangle: 0, ...options };
}

const ticksAt = (tickvals, write) => ({
  tickmode: "array",
  tickvals,
  ticktext: tickvals.map(write),
});

function drawChart(element, traces, layout) {
  const font = { family: themed("--font"), size: 13, color: themed("--ink") };
  element.style.setProperty("--print-zoom", Math.min(1, PRINTED_WIDTH / element.clientWidth));
  const shared = {
    width: element.clientWidth,
    height: element.clientHeight,
    font,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    dragmode: false,
    hoverlabel: { font, align: "left", bgcolor: themed("--card"), bordercolor: themed("--edge") },
  };
  return Plotly.react(element, traces, { ...shared, ...layout }, { displayModeBar: false });
}
