// The cofactor matrix, lit where a piece of the factorized view adds to it.

import { number, rough } from "../format.js";
import { group, h, make } from "../html.js";
import { Card } from "../parts/card.js";
import { Segments } from "../parts/controls.js";

const { useEffect, useMemo, useRef, useState } = React;

const INTERCEPT = "(intercept)";

/**
 * A piece's own sums are products of two of its terms. The rest of the join multiplies its terms by
 * those of columns that it lacks.
 * @param {Piece} piece
 * @param {string[]} names The source's columns.
 * @returns {(cell: Cell) => "own" | "joined" | "apart"}
 */
function lighting({ terms }, names) {
  const own = new Set([INTERCEPT, ...(terms ?? [])]);
  /** @param {string} term */
  const columnOf = (term) =>
    names.includes(term) ? term : names.find((name) => term.startsWith(`${name}=`));
  const columns = new Set(terms?.map(columnOf));
  return ({ row_term, column_term, value }) => {
    const others = [row_term, column_term].filter((term) => !own.has(term));
    if (value === 0 || others.some((term) => columns.has(columnOf(term)))) return "apart";
    if (others.length === 0) return "own";
    const holdsOne = others.length === 1 && ![row_term, column_term].includes(INTERCEPT);
    return holdsOne ? "joined" : "apart";
  };
}

/** @param {number} strength From -1 to 1. */
const shade = (strength) => `color-mix(in oklab, var(--${strength < 0 ? "negative" : "accent"}) ` +
  `${Math.round(100 * Math.min(1, Math.abs(strength)))}%, var(--sunken))`;

/** @param {{cells: Cell[], mode: string, light?: (cell: Cell) => string}} props */
function Grid({ cells, mode, light }) {
  const [at, setAt] = useState(0);
  const size = Math.round(Math.sqrt(cells.length));
  const terms = cells.slice(0, size).map((cell) => cell.column_term);
  const body = useMemo(() => {
    const logs = cells.filter(({ value }) => value).map(({ value }) => Math.log(Math.abs(value)));
    const least = Math.min(...logs);
    const span = Math.max(...logs) - least || 1;
    /** @param {Cell} cell */
    const strength = ({ value, correlation }) => mode === "correlation"
      ? correlation ?? 0
      : value && Math.sign(value) * (0.12 + (0.88 * (Math.log(Math.abs(value)) - least)) / span);
    return terms.map((term, row) => h("tr", { key: row },
      h("th", { scope: "row", title: term }, h("span", term)),
      cells.slice(row * size, (row + 1) * size).map((cell, column) => h("td", {
        key: column,
        className: light?.(cell),
        style: { background: shade(strength(cell)) },
        "aria-label": number(cell.value),
        onMouseEnter: () => setAt(row * size + column),
      }))));
  }, [cells, mode, light]);
  // Moving the cursor draws no cell again.
  const grid = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    const cell = grid.current?.querySelectorAll("td")[at];
    cell?.toggleAttribute("data-cursor", true);
    return () => cell?.removeAttribute("data-cursor");
  }, [at]);
  /** @param {React.KeyboardEvent} event */
  function onKeyDown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -size, ArrowDown: size }[event.key];
    if (!step) return;
    if (cells[at + step]) setAt(at + step);
    event.preventDefault();
  }
  const { row_term, column_term, value, correlation } = cells[at];
  const product = [row_term, column_term].filter((term) => term !== INTERCEPT).join(" × ") || "1";
  return group(
    h(".scroll", h("table.heat", { ref: grid, tabIndex: 0, onKeyDown, "aria-label": "Cofactors" },
      h("thead", h("tr", h("th"), terms.map((term) =>
        h("th", { key: term, scope: "col", title: term }, h("span", term))))),
      h("tbody", body))),
    h("p.reading", { "aria-live": "polite" }, `Σ ${product} = `, h("b", number(value)),
      correlation != null && h("span.muted", ` · correlation ${rough(correlation)}`)));
}

/**
 * @param {{matrix: Task, cofactors: Task<Answers["cofactors"]>, lit?: Piece, names: string[]}} _
 */
export function HeatMap({ matrix, cofactors, lit, names }) {
  const [mode, setMode] = useState("sums");
  const cells = cofactors.answer?.cells ?? [];
  const terms = cofactors.answer?.terms ?? 0;
  const light = useMemo(() => lit && lighting(lit, names), [lit]);
  const tools = make(Segments, {
    name: "Colour by",
    value: mode,
    options: [["sums", "Sums"], ["correlation", "Correlation"]],
    onChange: setMode,
  });
  const scale = mode === "sums" ? "Darker is larger, on a log scale." : "Orange is negative.";
  return make(Card, { title: "Cofactor matrix", tasks: [matrix, cofactors], tools },
    cofactors.answer && (cells.length === 0 ? h("p.muted", "No row has all its columns.") : group(
      make(Grid, { cells, mode, light }),
      h("p.legend", lit
        ? group(h("i.own"), "summed in this node", h("i.joined"), "with the rest of the join")
        : `${scale} Pick a node to see what it adds to.`),
      terms ** 2 > cells.length &&
        h("p.muted", `The first ${Math.sqrt(cells.length)} of ${terms} terms.`))));
}
