// Predicted against actual, and the penalty path.

import { counted, number } from "../format.js";
import { make } from "../html.js";
import { Card } from "../parts/card.js";
import { Plot } from "../parts/plot.js";

const { useMemo } = React;

/** @param {{model: Model, sample: Task<Answers["sample"]>}} props */
export function Scatter({ model, sample }) {
  const series = useMemo(() => {
    const points = (model.points ?? []).flatMap(({ actual, predicted }) =>
      actual == null || predicted == null ? [] : [{ x: actual, y: predicted }]);
    const values = points.map(({ x }) => x);
    const ends = values.length ? [Math.min(...values), Math.max(...values)] : [];
    const diagonal = ends.map((x) => ({ x, y: x }));
    return [
      { name: "Exact", tone: "muted", points: diagonal, line: true, dashed: true },
      { name: "Actual, predicted", tone: "dots", points, radius: 2.5 },
    ];
  }, [model]);
  const about = model.points && counted(series[1].points.length, "row");
  const name = "Predicted against actual";
  return make(Card, { title: name, about, tasks: [sample] },
    model.points && make(Plot, { name, x: `Actual ${model.label}`, y: "Predicted", series }));
}

/** @param {{model: Model}} props */
export function PenaltyPath({ model: { path } }) {
  const chosen = path.filter((step) => step.chosen);
  const series = useMemo(() => {
    /**
     * @param {Model["path"]} steps
     * @param {"rmse" | "cv_rmse"} error
     */
    const of = (steps, error) => steps.map((step) => ({ x: step.lambda, y: step[error] }));
    return [
      { name: "Chosen", tone: "negative", points: of(chosen, "cv_rmse"), radius: 5 },
      { name: "Training", tone: "muted", points: of(path, "rmse"), line: true, dashed: true },
      { name: "Cross-validated", tone: "accent", points: of(path, "cv_rmse"), line: true },
    ];
  }, [path]);
  const about = chosen.map(({ lambda, terms }) =>
    `The least error is at lambda ${number(lambda)}, with ${counted(terms, "term")}`);
  const name = "Penalty path";
  return make(Card, { title: name, about },
    make(Plot, { name, x: "Lambda", y: "RMSE", logarithmic: true, legend: true, series }));
}
