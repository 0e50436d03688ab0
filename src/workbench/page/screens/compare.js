// The chosen model's features, fitted from the tables by us and by each peer in turn.

import { useTask } from "../api.js";
import { duration, rough } from "../format.js";
import { group, h, make } from "../html.js";
import { Card, Outcome, Working, bar } from "../parts/card.js";
import { Sql } from "../parts/sql.js";

const { useEffect, useState } = React;

/** @type {Peer} */
const OURS = { key: "ufl_qa", title: "ufl_qa, over the factorized join", installed: true };

/** @typedef {Record<string, TaskState<Timing>>} Results */

/**
 * @param {{peer: Peer, model: string, due: boolean, results: Results,
 *   onEnd(result: TaskState<Timing>): void}} props
 */
function Runner({ peer, model, due, results, onEnd }) {
  const isOurs = peer === OURS;
  const task = useTask(isOurs ? "time_ours" : "time_peer",
    due && { model, peer: isOurs ? undefined : peer.key });
  const end = task.answer ?? task.error ?? task.cancelled;
  useEffect(() => void (end && onEnd(task)), [end]);

  const slowest = Math.max(...Object.values(results).map(({ answer }) => answer?.seconds ?? 0));
  const ours = results[OURS.key]?.answer?.seconds;
  const { seconds, digits } = task.answer ?? {};
  const verdict = seconds && ours && digits !== undefined &&
    `${rough(seconds / ours)}× our time · ${digits} digits agree`;
  return h("li", { "aria-busy": Boolean(task.running), "data-peer": peer.key },
    h("p", h(peer.installed ? "strong" : "span.muted", peer.title),
      h("span.muted", peer.installed ? verdict : "Not installed")),
    task.running && task.progress
      ? make(Working, { task })
      : peer.installed && bar(seconds ? seconds / slowest : 0, isOurs ? "" : "grey"),
    h("span.time", seconds && duration(seconds)),
    make(Outcome, { task }));
}

/** @param {{model: Model}} props */
export function Compare({ model }) {
  const peers = useTask("peers", {});
  const [race, setRace] = useState({ round: 0, model: "" });
  const [results, setResults] = useState(/** @type {Results} */ ({}));
  const all = [OURS, ...(peers.answer?.peers ?? [])];
  const next = race.round > 0 && all.find((peer) => peer.installed && !results[peer.key]);
  function start() {
    setResults({});
    setRace({ round: race.round + 1, model: model.key });
  }
  const tools = h("button.small.primary",
    { onClick: next ? undefined : start, "aria-disabled": Boolean(next) },
    race.round ? "Run again" : "Run");
  const about = "Each starts from the tables and runs once, one after another";
  return group(
    make(Card, { title: "Time to fit", about, tools, tasks: [peers] },
      h("p.formula", `${model.label} ~ ${model.features.join(" + ") || "1"}`),
      model.penalty && h("p.muted", "All fit least squares here, without the penalty."),
      h("ul.race", { key: race.round, "aria-busy": Boolean(next) }, all.map((peer) => make(Runner, {
        key: peer.key,
        peer,
        model: race.model,
        due: peer === next || peer.key in results,
        results,
        onEnd: (result) => setResults((before) => ({ ...before, [peer.key]: result })),
      })))),
    make(Sql, { of: Object.values(results) }));
}
