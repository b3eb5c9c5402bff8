// Starts the page.

// A server that follows its logs also says who is on the site now.
section("live", {
  screen: null,
  choices: () => site.isFollowing && Math.floor(Date.now() / 60_000),
  async draw(signal) {
    if (!site.isFollowing) return;
    const { uv } = await askJourney("now", { span: null }, signal);
    fill(byId("live"), t(uv === 1 ? "oneVisitorNow" : "visitorsNow", { count: asCount(uv) }));
  },
  excuse: () => fill(byId("live")),
});

speak(browserLanguage());
applyTheme();
readAddress();
connectControls();
connectFilters();
connectDialog();
connectFunnel();
connectPaths();
window.onpopstate = () => {
  typedEdge = null;
  readAddress();
  render();
};
source.watch(renderAgain);
if (site.isFollowing) setInterval(() => render({ isQuiet: true }), 60_000);

// The charts are drawn to fit, so a new width draws them again.
let pageWidth = document.body.clientWidth;
new ResizeObserver(() => {
  if (document.body.clientWidth !== pageWidth) render({ isQuiet: true });
  pageWidth = document.body.clientWidth;
}).observe(document.body);
await render();
