// Points and lines, drawn by Chart.js in the page's colours.

import { number } from "../format.js";
import { h } from "../html.js";

const { useEffect, useLayoutEffect, useRef } = React;

/**
 * @typedef {{name: string, tone: string, points: {x: number, y: number}[], line?: boolean,
 *   dashed?: boolean, radius?: number}} Series
 * @typedef {{name: string, x: string, y: string, logarithmic?: boolean, legend?: boolean,
 *   series: Series[]}} Props
 */

/** @param {string} name */
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/**
 * @param {string} text
 * @param {boolean} [logarithmic]
 */
function axis(text, logarithmic) {
  /** @param {string | number} value */
  const callback = (value) =>
    logarithmic && Math.abs(Math.log10(+value) % 1) > 1e-9 ? null : number(value);
  const maxTicksLimit = logarithmic ? undefined : 7;
  return {
    type: logarithmic ? "logarithmic" : "linear",
    title: { display: true, text, color: colour("muted") },
    grid: { color: colour("line"), drawBorder: false, drawTicks: false },
    ticks: { color: colour("muted"), padding: 6, maxTicksLimit, maxRotation: 0, callback },
  };
}

/** @param {Series} series */
const datasetOf = ({ name, tone, points, line, dashed, radius }) => ({
  label: name,
  data: points,
  showLine: line,
  borderColor: colour(tone),
  backgroundColor: colour(tone),
  borderWidth: line ? 2 : 0,
  borderDash: dashed ? [4, 4] : [],
  pointRadius: radius ?? 0,
  pointHitRadius: 4,
});

/** @param {Props} props */
export function Plot({ name, x, y, logarithmic, legend, series }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const chart = useRef(/** @type {import("chart.js").Chart | null} */ (null));
  useLayoutEffect(() => {
    if (!canvas.current) return;
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    const labels = { color: colour("muted"), usePointStyle: true, boxHeight: 6 };
    const options = /** @type {import("chart.js").ChartOptions} */ ({
      animation: false,
      maintainAspectRatio: false,
      scales: { x: axis(x, logarithmic), y: axis(y) },
      plugins: { legend: { display: Boolean(legend), align: "end", labels } },
    });
    const data = { datasets: series.map(datasetOf) };
    if (chart.current) Object.assign(chart.current, { data, options }).update();
    else chart.current = new Chart(canvas.current, { type: "scatter", data, options });
  }, [series, x, y]);
  useEffect(() => () => chart.current?.destroy(), []);
  return h(".plot", h("canvas", { ref: canvas, role: "img", "aria-label": name }));
}
