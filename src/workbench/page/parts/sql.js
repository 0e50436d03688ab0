// SQL to edit, to read and to copy.

import { h, make } from "../html.js";
import { Card } from "./card.js";

const { useEffect, useMemo, useRef, useState } = React;

const MODE = "text/x-pgsql";

/**
 * @param {{name: string, value: string, onChange(value: string): void, onRun(): void}} props
 */
export function Editor(props) {
  const place = useRef(/** @type {HTMLElement | null} */ (null));
  const editor = useRef(/** @type {CodeMirror.Editor | null} */ (null));
  const latest = useRef(props);
  latest.current = props;
  useEffect(() => {
    if (!place.current) return;
    const run = () => latest.current.onRun();
    const made = CodeMirror(place.current, {
      mode: MODE,
      lineWrapping: true,
      viewportMargin: Infinity,
      screenReaderLabel: props.name,
      // Tab moves on, as everywhere else.
      extraKeys: { Tab: false, "Shift-Tab": false, "Ctrl-Enter": run, "Cmd-Enter": run },
    });
    made.on("change", () => latest.current.onChange(made.getValue()));
    // It can't measure its text while its screen is hidden.
    new ResizeObserver(() => made.refresh()).observe(place.current);
    editor.current = made;
  }, []);
  useEffect(() => {
    if (editor.current?.getValue() !== props.value) editor.current?.setValue(props.value);
  }, [props.value]);
  return h(".editor", { ref: place });
}

/** @param {{text: string}} props */
export function Code({ text }) {
  const tokens = useMemo(() => {
    /** @type {Child[]} */
    const found = [];
    CodeMirror.runMode(text, MODE, (token, style) => {
      found.push(style ? h("span", { key: found.length, className: `cm-${style}` }, token) : token);
    });
    return found;
  }, [text]);
  return h("pre.code", { tabIndex: 0 }, tokens);
}

/** @param {{text: string, name?: string}} props */
export function Copy({ text, name = "Copy" }) {
  const [copied, setCopied] = useState("");
  const copy = () => navigator.clipboard.writeText(`${text}\n`).then(() => setCopied(text));
  return h("button.small", { type: "button", onClick: copy, "aria-live": "polite" },
    copied === text ? "Copied" : name);
}

/** @param {{of: {sql?: string[]}[]}} props */
export function Sql({ of }) {
  const statements = new Set(of.flatMap((task) => task.sql ?? []));
  const latest = [...statements].join("\n\n");
  // The figures are drawn first.
  const text = React.useDeferredValue(latest);
  if (!text) return null;
  return h("div", { "aria-busy": text !== latest }, make(Card,
    { title: "SQL", about: "All of this screen, ready for psql", tools: make(Copy, { text }) },
    make(Code, { text })));
}
