// A chart is drawn when it comes near the screen, so that hundreds of them open at once.
const axis = { ticklabelstandoff: 4, title: { font: { size: 13 }, standoff: 12 } };
const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 13, color: "#39424e" },
    xaxis: axis,
    yaxis: axis,
  },
};

function draw(chart) {
  const source = chart.querySelector("script");
  if (!source) return;
  const { data, layout } = JSON.parse(source.textContent);
  source.remove();
  const words = chart.getAttribute("aria-label").match(/[\p{L}\p{N}]+/gu) ?? [];
  const filename = ["evinam", ...words].join("-").slice(0, 80);
  const config = {
    modeBarButtons: [["toImage"]],
    toImageButtonOptions: { format: "svg", filename, width: null, height: null },
    displaylogo: false,
    responsive: true,
  };
  Plotly.newPlot(chart, data, { ...layout, template }, config);
}

const nearby = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)),
  { rootMargin: "900px" },
);
document.querySelectorAll(".chart").forEach((chart) => nearby.observe(chart));

// The others on show follow in idle moments, to be ready for printing.
const waiting = () => [...document.querySelectorAll("section > div:not([hidden]) .chart > script")];
function catchUp() {
  const [next] = waiting();
  if (!next) return;
  draw(next.parentElement);
  later();
}
let timer;
function later() {
  clearTimeout(timer);
  timer = setTimeout(() => (window.requestIdleCallback ?? setTimeout)(catchUp), 400);
}
later();
addEventListener("beforeprint", () => waiting().forEach((source) => draw(source.parentElement)));

document.querySelector(".picker select")?.addEventListener("change", ({ target }) => {
  for (const kind of [".outcome", ".effects-of"]) {
    document.querySelectorAll(kind).forEach((outcome, position) => {
      outcome.hidden = position !== target.selectedIndex;
    });
  }
  later();
});
