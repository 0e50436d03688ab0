// The join tree, the factorized view beside the matrix, and the SQL flavour.

import { useTask } from "../api.js";
import { counted, duration, rough, whole } from "../format.js";
import { group, h, make } from "../html.js";
import { Card, stats } from "../parts/card.js";
import { joinTree } from "../parts/join_tree.js";
import { Code, Copy, Sql } from "../parts/sql.js";
import { HeatMap } from "./heat_map.js";
import { View } from "./view.js";

const { useState } = React;

/** @param {Input} input */
const drawInput = ({ input, join_type, keys, variables, rows_in, note }) =>
  h(".node",
    h("p", h("strong", input), join_type && join_type !== "inner" && h("span.tag", join_type),
      h("span.muted", counted(rows_in, "row"))),
    keys && h("p.keys", keys),
    variables && h("p.muted", variables),
    note && h("p.warning", note));

/** @param {{tree: Task<Answers["tree"]>, matrix: Task<Answers["matrix"]>}} props */
function Tree({ tree, matrix }) {
  const inputs = tree.answer?.inputs;
  return make(Card, { title: "Join tree", about: "Sums pass along it, key by key", tasks: [tree] },
    inputs && h(".beside",
      stats(
        ["Compression", `${rough(inputs[0].compression)}×`, "flat values over factorized ones"],
        ["Rows of the join", whole(inputs[0].join_rows),
          matrix.answer && `summed in ${duration(matrix.answer.seconds)}`]),
      joinTree(inputs, drawInput)));
}

/** @param {{flavour: Task<Answers["flavour"]>}} props */
function Flavour({ flavour }) {
  const [picked, setPicked] = useState(/** @type {string | null | undefined} */ (undefined));
  const steps = flavour.answer?.steps ?? [];
  // The first steps work their way up to the root, an input at a time.
  const nodes = steps
    .filter((step, at) => step.input && steps.findIndex((s) => s.input === step.input) === at)
    .reverse();
  const shown = picked === undefined ? nodes[0]?.input : picked;
  /** @param {{input: string | null}} node */
  const draw = ({ input }) =>
    h("button.node", { "aria-pressed": input === shown, onClick: () => setPicked(input) },
      input ?? "Gathering the sums");
  const text = steps.filter((step) => step.input === shown).map((s) => s.subquery).join(",\n");
  return make(Card, {
    title: "SQL flavour",
    about: "The same sums in plain SQL. Pick a node for its subqueries",
    tasks: [flavour],
    tools: flavour.answer &&
      make(Copy, { text: `${flavour.answer.query};`, name: "Copy the whole query" }),
  }, flavour.answer && h(".stack",
    h(".row", h(".grow", joinTree(nodes, draw)), draw({ input: null })),
    make(Code, { key: shown, text })));
}

/** @param {{source: Source, matrix: Task<Answers["matrix"]>}} props */
export function Factorization({ source, matrix }) {
  const { text, exclude, columns } = source;
  const tree = useTask("tree", { source: text });
  const cofactors = useTask("cofactors", matrix.answer && { matrix: matrix.answer.key });
  const flavour = useTask("flavour", { source: text, exclude });
  const [level, setLevel] = useState(/** @type {Answers["level"] & Common | undefined} */ (
    undefined));
  // The root adds to every cofactor.
  const lit = level?.piece.place.length ? level.piece : undefined;
  return group(
    make(Tree, { tree, matrix }),
    h(".halves",
      make(View, { source, selected: level?.piece, onSelect: setLevel }),
      make(HeatMap, { matrix, cofactors, lit, names: columns.map(({ name }) => name) })),
    make(Flavour, { flavour }),
    make(Sql, { of: [tree, level ?? {}, matrix, cofactors, flavour] }));
}
