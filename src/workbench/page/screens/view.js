// The factorized view, which opens a level at a click.

import { useAction } from "../api.js";
import { counted, number, whole } from "../format.js";
import { group, h, make } from "../html.js";
import { Card, Outcome, Working } from "../parts/card.js";

const { useEffect, useRef, useState } = React;

const SIGNS = { union: "∪", product: "×", value: "•" };

/**
 * @typedef {{source: Source, selected?: Piece, onSelect(level: Answers["level"] & Common): void}}
 *   Props
 */

/**
 * @param {Piece} piece
 * @param {Source} source
 */
function describe({ kind, name, value, rows, uses, sums }, { columns, exclude }) {
  const title = kind === "value" ? `${name} = ${value ?? "NULL"}` : value ?? name;
  const figures = kind === "value" ? [] : columns
    .map((column) => column.name)
    .filter((column) => Object.keys(sums).includes(column) && !exclude.includes(column));
  return group(
    h("span.sign", { className: kind, role: "img", "aria-label": kind }, SIGNS[kind]),
    h("span.title", { title }, title),
    h("span.count",
      uses > 1 && h("span.tag", { title: "Stored once" }, `shared by ${whole(uses)}`),
      kind !== "value" && counted(rows, "row")),
    figures.length > 0 && h("span.sums", figures.map((column) =>
      h("span", { key: column }, `Σ ${column} `, h("b", number(sums[column])), " "))));
}

/**
 * @param {Props & {piece?: Piece}} props The root has no piece until it is read.
 * @returns {React.ReactElement}
 */
function Branch({ piece: given, ...props }) {
  const level = useAction("level");
  const [read, setRead] = useState(/** @type {Answers["level"] & Common | undefined} */ (
    undefined));
  const [open, setOpen] = useState(false);
  const piece = given ?? read?.piece;
  const path = given?.place ?? [];
  const children = read?.children ?? [];

  async function readMore() {
    const more = await level.start({ source: props.source.text, path, skip: children.length });
    if (!more) return;
    const all = { ...more, children: [...children, ...more.children] };
    setRead(all);
    setOpen(true);
    props.onSelect(all);
  }
  useEffect(() => void (given || readMore()), []);

  const selected = String(props.selected?.place) === String(path);
  function onClick() {
    if (!read) return readMore();
    setOpen(!open || !selected);
    return props.onSelect(read);
  }
  const left = (piece?.children ?? 0) - children.length;
  return h("li", { "aria-busy": Boolean(level.running) },
    piece && h("button.piece", {
      onClick,
      "data-place": path.join(","),
      "aria-expanded": piece.children > 0 ? open : undefined,
      "aria-current": selected,
    }, describe(piece, props.source)),
    open && h("ul",
      children.map((child, key) => make(Branch, { ...props, key, piece: child })),
      left > 0 && h("li", h("button.more", { onClick: readMore }, `${whole(left)} more`))),
    make(Working, { task: level }),
    make(Outcome, { task: { ...level, retry: readMore } }));
}

/** @param {Props} props */
export function View(props) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  /** @param {React.KeyboardEvent} event */
  function onKeyDown(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step || !list.current) return;
    const buttons = [...list.current.querySelectorAll("button")];
    buttons[buttons.findIndex((button) => button === event.target) + step]?.focus();
    event.preventDefault();
  }
  return make(Card,
    { title: "Factorized view", about: "Open a union ∪ or a product ×", flush: true },
    h("ul.view", { ref: list, onKeyDown }, make(Branch, props)));
}
