// Choosing the label, the kind of model and the features.

import { h, make } from "../html.js";
import { Card } from "../parts/card.js";
import { Segments, field, input, select } from "../parts/controls.js";

/** @type {import("../parts/controls.js").Options} */
export const KINDS = [
  ["none", "Least squares"], ["ridge", "Ridge"], ["lasso", "Lasso"], ["elastic_net", "Elastic net"],
];
/** @type {import("../parts/controls.js").Options} */
const SEARCHES = [
  ["subsets", "Every subset of the maybes"], ["forward", "Stepwise, forward"],
  ["backward", "Stepwise, backward"], ["both", "Stepwise, both ways"],
];
const MOST_FOR_SUBSETS = 16;

/**
 * The label starts as the last number of the first table, which is where a fact tends to stand.
 * @param {Column[]} columns
 * @returns {Choice}
 */
export function firstChoice(columns) {
  const numbers = columns.filter((column) => column.counts_as === "number");
  const label = numbers.filter((column) => column.relation === numbers[0].relation).pop();
  return {
    label: label?.name ?? "",
    kind: "none",
    search: columns.length - 1 > MOST_FOR_SUBSETS ? "both" : "subsets",
    l1Ratio: "0.5",
    lambda: "",
    marks: new Map(columns.map(({ name }) => [name, "maybe"])),
  };
}

/** @param {Choice} choice */
export function requestOf({ label, kind, search, l1Ratio, lambda, marks, pick }) {
  /** @param {Mark} mark */
  const marked = (mark) => [...marks.keys()].filter((n) => n !== label && marks.get(n) === mark);
  const penalty = kind === "none" ? null : {
    penalty: kind,
    lambda: lambda ? Number(lambda) : null,
    l1_ratio: kind === "elastic_net" && l1Ratio ? Number(l1Ratio) : null,
  };
  return { label, sure: marked("sure"), maybe: marked("maybe"), search, penalty, pick };
}

/** @param {{columns: Column[], choice: Choice, onChoice(choice: Choice): void}} props */
export function ModelForm({ columns, choice, onChoice }) {
  /** @param {Partial<Choice>} change */
  const set = (change) => onChoice({ ...choice, pick: undefined, ...change });
  /**
   * @param {Column[]} some
   * @param {string} mark
   */
  function setMarks(some, mark) {
    const marks = new Map(choice.marks);
    for (const { name } of some) marks.set(name, /** @type {Mark} */ (mark));
    set({ marks });
  }
  const labels = columns.filter((column) => column.counts_as === "number");
  const features = columns.filter(({ name }) => name !== choice.label);
  // A stepwise search and a penalty take no feature for sure.
  const hasSure = choice.kind === "none" && choice.search === "subsets";
  /** @type {import("../parts/controls.js").Options} */
  const options = hasSure
    ? [["sure", "Sure"], ["maybe", "Maybe"], ["out", "Out"]]
    : [["maybe", "Maybe"], ["out", "Out"]];
  const amount = { type: "number", min: 0, step: "any" };
  return make(Card, { title: "Model" }, h(".stack",
    h(".fields",
      field("Label", select(choice.label, labels.map(({ name }) => [name, name]),
        (label) => set({ label }))),
      field("Kind", select(choice.kind, KINDS, (kind) => set({ kind }))),
      choice.kind === "none"
        ? field("Search", select(choice.search, SEARCHES, (search) => set({ search })))
        : field("Lambda", input(choice.lambda, (lambda) => set({ lambda }),
          { ...amount, placeholder: "By cross-validation" })),
      choice.kind === "elastic_net" && field("L1 ratio",
        input(choice.l1Ratio, (l1Ratio) => set({ l1Ratio }), { ...amount, max: 1, step: 0.1 }))),
    h(".row.ruled", h("h3.grow", "Features"), h("span.muted", "All"),
      options.map(([mark, text]) =>
        h("button.link", { key: mark, onClick: () => setMarks(features, mark) }, text))),
    h("ul.features", features.map((column) => {
      const mark = choice.marks.get(column.name) ?? "out";
      return h("li", { key: column.name, className: mark },
        h("span", { title: column.name }, column.name),
        make(Segments, {
          name: column.name,
          value: mark === "sure" && !hasSure ? "maybe" : mark,
          options,
          onChange: (value) => setMarks([column], value),
        }));
    }))));
}
