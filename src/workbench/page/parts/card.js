// A card shows its own work: the progress, the server's notices and its errors.

import { percent } from "../format.js";
import { group, h, make } from "../html.js";

/** @param {{task: Task}} props */
export function Working({ task }) {
  if (!task.running || !task.progress) return null;
  const { doing, share } = task.progress;
  const said = `${doing ?? "Working"}${share == null ? "…" : ` ${percent(+share.toFixed(2))}`}`;
  return h(".working", { role: "status" },
    h("span", said),
    h("progress", { value: share ?? undefined, "aria-label": "Progress" }),
    h("button.small", { type: "button", onClick: task.cancel }, "Cancel"));
}

/** @param {{task: Task}} props */
export function Outcome({ task }) {
  const retry = task.retry &&
    h("button.small", { type: "button", onClick: task.retry }, "Try again");
  if (task.cancelled) return h(".message", { role: "status" }, h("p", "Cancelled."), retry);
  if (!task.error) {
    return group(task.answer?.notices.map((notice) =>
      h(".message.notice", { key: notice }, h("p", notice))));
  }
  const { message, detail, hint, place, sqlstate } = task.error;
  return h(".message.error", { role: "alert" },
    h("div",
      h("p", h("strong", message), sqlstate && h("code", sqlstate)),
      place && h("pre", place),
      detail && h("p", detail),
      hint && h("p", hint)),
    retry);
}

/**
 * @param {{title: string, about?: Child, tools?: Child, tasks?: Task[], flush?: boolean,
 *   children?: Child}} props
 */
export function Card({ title, about, tools, tasks = [], flush, children }) {
  const busy = tasks.filter((task) => task.running);
  const slow = busy.find((task) => task.progress);
  return h("section.card", { "aria-label": title, "aria-busy": busy.length > 0 },
    h("header",
      h("h2", title),
      about && h("p.about", about),
      h(".tools", slow ? make(Working, { task: slow }) : tools)),
    h(".body", { className: [flush && "flush", slow && "waiting"].filter(Boolean).join(" ") },
      children),
    ...tasks.map((task) => make(Outcome, { task })));
}

/** @param {{title: string, to?: string, children?: Child}} props */
export function Empty({ title, to, children }) {
  return h(".empty", h("h2", title), h("p", children),
    to && h("a.button.primary", { href: `#${to}` }, `Go to ${to[0].toUpperCase()}${to.slice(1)}`));
}

/** @param {[name: string, value: Child, note?: Child][]} figures */
export const stats = (...figures) =>
  h("dl.stats", figures.map(([name, value, note]) =>
    h("div", { key: name, "data-stat": name },
      h("dt", name), h("dd", value), note && h("dd.note", note))));

/**
 * A heading that starts with # is that of a column of numbers.
 * @param {string[]} headings
 * @param {Child} rows
 */
export const table = (headings, rows) =>
  h(".scroll", { tabIndex: 0 }, h("table",
    h("thead", h("tr", ...headings.map((heading) =>
      h(heading[0] === "#" ? "th.number" : "th", { scope: "col" }, heading.replace(/^[# ]/, ""))))),
    h("tbody", rows)));

/**
 * @param {number} share
 * @param {string} [tone]
 */
export const bar = (share, tone = "") =>
  h("span.bar", { "aria-hidden": true },
    h("span", { className: tone, style: { width: `${100 * Math.min(1, Math.max(0, share))}%` } }));
