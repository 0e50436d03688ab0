// The models in a matrix. No change here reads a table.

import { useTask } from "../api.js";
import { counted, duration, number, share, tenths, whole } from "../format.js";
import { group, h, make } from "../html.js";
import { Card, Empty, stats, table } from "../parts/card.js";
import { Sql } from "../parts/sql.js";
import { Coefficients } from "./coefficients.js";
import { KINDS, ModelForm, firstChoice, requestOf } from "./model_form.js";
import { PenaltyPath, Scatter } from "./model_plots.js";

const { useEffect, useState } = React;

const MOST_EARLIER = 3;

/** @typedef {Found & {kind: string, label: string, earlier?: Choice}} Entry */

/** @param {Entry} entry */
const keyOf = ({ label, kind, features }) => JSON.stringify([label, kind, features]);

/** @param {string} kind */
const nameOf = (kind) => new Map(KINDS).get(kind);

/**
 * @param {Model} model
 * @returns {Entry}
 */
const entryOf = ({ label, penalty, features, summary: { aic, adj_r_squared } }) =>
  ({ label, kind: penalty?.penalty ?? "none", features, aic, adj_r_squared });

/**
 * This search's models and a few that were chosen before. A penalized one has no AIC.
 * @param {Model} model
 * @param {Entry[]} history
 */
function ranked(model, history) {
  const own = entryOf(model);
  const found = model.found.map((one) => ({ ...own, ...one }));
  const entries = new Map([...found, own].map((entry) => [keyOf(entry), entry]));
  const earlier = history.filter((one) => one.label === model.label && !entries.has(keyOf(one)));
  return [...entries.values(), ...earlier.slice(0, MOST_EARLIER)]
    .sort((a, b) => Number(a.aic ?? Infinity) - Number(b.aic ?? Infinity) || 0);
}

/**
 * Long lists that differ in a name or two are told apart by those.
 * @param {Entry} entry
 * @param {Entry} best
 */
function featuresOf(entry, best) {
  const added = entry.features.filter((name) => !best.features.includes(name));
  const dropped = best.features.filter((name) => !entry.features.includes(name));
  if (entry === best || added.length + dropped.length >= entry.features.length) {
    return entry.features.join(", ") || "the intercept alone";
  }
  return group(h("span.muted", "as no. 1 "),
    ...added.map((name) => h("span.added", `+ ${name} `)),
    ...dropped.map((name) => h("span.dropped", `− ${name} `)));
}

/** @param {{model: Model, history: Entry[], onPick(entry: Entry): void}} props */
function Ranking({ model, history, onPick }) {
  const entries = ranked(model, history);
  const current = keyOf(entryOf(model));
  const about = model.penalty ? "A penalized fit has no AIC" : "Ranked by AIC";
  return make(Card, { title: "Models found", about, flush: true },
    table(["", "Features", "#AIC", "#Adj. R²"], entries.map((entry, at) =>
      h("tr.choice", {
        key: keyOf(entry),
        "aria-current": keyOf(entry) === current,
        onClick: () => onPick(entry),
      },
      h("td.rank", at + 1),
      h("td.wide", h("button.plain", { title: entry.features.join(", ") },
        entry.kind !== "none" && h("span.tag", nameOf(entry.kind)),
        entry.earlier && h("span.tag", "earlier"),
        featuresOf(entry, entries[0]))),
      h("td.number", tenths(entry.aic)),
      h("td.number", share(entry.adj_r_squared))))),
    model.steps.length > 1 && h("p.padded.muted", "Steps: ",
      model.steps.slice(1).map(({ action, feature }) => `${action} ${feature}`).join(" → ")));
}

/** @param {Model} model */
const summaryOf = ({ summary, penalty }) => stats(
  ["Adjusted R²", share(summary.adj_r_squared)],
  penalty ? ["Lambda", number(summary.lambda)] : ["AIC", tenths(summary.aic)],
  ["Cross-validated RMSE", number(summary.cv_rmse)],
  ["Terms", whole(summary.terms)]);

/**
 * @param {{source: Source, matrix: Task<Answers["matrix"]>, sample: Task<Answers["sample"]>,
 *   onModel(model?: Model): void}} props
 */
export function Models({ source, matrix, sample, onModel }) {
  const columns = source.columns.filter(({ name }) => !source.exclude.includes(name));
  const [choice, setChoice] = useState(() => firstChoice(columns));
  const [history, setHistory] = useState(/** @type {Entry[]} */ ([]));
  const fit = useTask("fit", matrix.answer && choice.label !== "" &&
    { ...requestOf(choice), matrix: matrix.answer.key, sample: sample.answer?.key });
  const model = fit.answer;
  useEffect(() => onModel(model), [model]);

  /** @param {Choice} next */
  function onChoice(next) {
    if (model && !fit.running) {
      const left = { ...entryOf(model), earlier: choice };
      setHistory([left, ...history.filter((one) => keyOf(one) !== keyOf(left))]);
    }
    setChoice(next);
  }
  /** @param {Entry} entry */
  const onPick = (entry) => onChoice(entry.earlier ?? { ...choice, pick: entry.features });

  if (choice.label === "") {
    return make(Empty, { title: "No label", to: "data" }, "Tick a column of numbers to predict.");
  }
  const title = model
    ? `${nameOf(entryOf(model).kind)} for ${model.label}`
    : fit.error || fit.cancelled ? "No model" : "The matrix";
  const tools = model && h("span.muted",
    `${duration(model.seconds)}, from the sums of ${counted(model.summary.rows_used, "row")}`);
  return h(".columns.models",
    make(ModelForm, { columns, choice, onChoice }),
    h(".stack",
      make(Card, { title, tools, tasks: [matrix.answer ? fit : matrix] },
        model && summaryOf(model)),
      model && group(
        h(".halves.leaning",
          make(Ranking, { model, history, onPick }), make(Scatter, { model, sample })),
        model.path.length > 1 && make(PenaltyPath, { model }),
        make(Coefficients, { model })),
      make(Sql, { of: [matrix, fit] })));
}
