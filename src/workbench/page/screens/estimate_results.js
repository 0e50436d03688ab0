// What the estimator makes of a query: the plan's rows, each member's answer, and the count.

import { duration, percent, rough, tenths, whole } from "../format.js";
import { h, make } from "../html.js";
import { Card, bar, stats, table } from "../parts/card.js";

const NEAR = 2;
const FAR = 10;

/**
 * @param {number | null} rows
 * @param {number | null} actual
 */
function estimateCell(rows, actual) {
  if (rows == null || actual == null) return h("td.number", whole(rows));
  // The planner never expects less than a row.
  const ratio = Math.max(1, rows) / Math.max(1, actual);
  const off = Math.max(ratio, 1 / ratio);
  const tone = off < NEAR ? "near" : off < FAR ? "off" : "far";
  return h("td.number", whole(rows), h("span.miss", { className: tone },
    off < 1.05 ? "✓" : `${rough(+off.toPrecision(2))}× ${ratio > 1 ? "over" : "under"}`));
}

/** @param {{plan: Task<Answers["plan"]>}} props */
export function Plan({ plan }) {
  const headings = ["Scan or join", "#Stock rows", "#Learned rows", "#Actual rows", "Source"];
  return make(Card, { title: "Plan", about: "Rows are for one loop", tasks: [plan], flush: true },
    plan.answer && table(headings, plan.answer.nodes.map((one, key) =>
      h("tr", { key },
        h("th.step", { scope: "row", style: { paddingLeft: 16 + 16 * one.depth } },
          one.depth > 0 && h("span.muted", "↳ "), one.node),
        estimateCell(one.stock_rows, one.actual_rows),
        estimateCell(one.learned_rows, one.actual_rows),
        h("td.number.strong", whole(one.actual_rows),
          Number(one.loops) > 1 && h("span.muted", ` × ${whole(one.loops)}`)),
        h("td.reason", one.source, one.reason && h("p.muted", one.reason))))));
}

/** @param {{members: Task<Answers["members"]>}} props */
export function Members({ members }) {
  const all = members.answer?.members ?? [];
  const most = Math.max(1, ...all.map(({ estimate }) => estimate ?? 0));
  const about = "Each model's answer, on a log scale, and its weight in the stack";
  return make(Card, { title: "Members", about, tasks: [members], flush: true },
    all.some(({ estimate }) => estimate != null) &&
      table(["Member", "#Rows", "", "#Weight", ""], all.map(({ member, estimate, weight }) =>
        h("tr", { key: member, className: member === "stack" && "total" },
          h("th", { scope: "row" }, member),
          h("td.number", tenths(estimate)),
          h("td.drawn", estimate != null && bar(Math.log1p(estimate) / Math.log1p(most), "grey")),
          h("td.number", weight != null && percent(weight)),
          h("td.drawn", weight != null && bar(weight))))));
}

/** @param {Answers["count"]} count */
function drawInterval({ estimate, low, high }) {
  /** @param {Figure} rows */
  const x = (rows) => `${2 + (96 * Number(rows)) / Number(high)}%`;
  return h("svg.interval.large", { "aria-hidden": true },
    h("line.zero", { x1: x(0), x2: x(0), y1: 0, y2: "100%" }),
    h("line.stem", { x1: x(0), x2: x(high), y1: "50%", y2: "50%" }),
    h("line.range", { x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
    h("circle", { cx: x(estimate), cy: "50%", r: 6 }));
}

/** @param {{count: Task<Answers["count"]>}} props */
export function Count({ count }) {
  const found = count.answer;
  const bounded = found && !found.exact && found.low != null;
  const tools = found && h("span.muted", duration(found.seconds));
  return make(Card, { title: "Count", about: "As approx_count gives it", tools, tasks: [count] },
    found && h(".row.counted",
      stats(
        ["Rows", `${found.exact ? "" : "≈ "}${whole(found.estimate)}`],
        ["95% interval", bounded ? `${whole(found.low)} to ${whole(found.high)}`
          : found.exact ? "exact" : "none"],
        ["Method", found.method]),
      bounded && h(".grow", drawInterval(found))));
}
