// Tables, the query over them, and the columns that go into the matrix.

import { useAction, useTask } from "../api.js";
import { compact, counted } from "../format.js";
import { group, h, make } from "../html.js";
import { Card, Empty, table } from "../parts/card.js";
import { checkbox, field, input, toggled } from "../parts/controls.js";
import { Editor, Sql } from "../parts/sql.js";
import { Upload } from "../parts/upload.js";

const { useEffect, useState } = React;

const MANY_TABLES = 8;

/** @param {{entry: Table, picked: boolean, onPick(): void}} props */
function TableEntry({ entry, picked, onPick }) {
  const size = entry.rows == null ? "" : `${compact(entry.rows)} rows`;
  return h("li", { className: picked && "picked" },
    h("label", checkbox(picked, onPick), h("strong", entry.name),
      h("span.muted", entry.is_view ? "view" : size)),
    h("details",
      h("summary", entry.columns.map((column) => column.name).join(", ")),
      h("dl", entry.columns.map(({ name, type, is_key }) =>
        h("div", { key: name }, h("dt", name, is_key && h("span.tag", "key")), h("dd", type))))));
}

/** @param {{catalog: Task<Answers["tables"]>, picks: number[], onPicks(ids: number[]): void}} _ */
function Tables({ catalog, picks, onPicks }) {
  const [filter, setFilter] = useState("");
  const all = catalog.answer?.tables ?? [];
  const shown = all.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const tools = all.length > 1 && (picks.length > 0 || shown.length <= MANY_TABLES) &&
    h("button.small", { onClick: () => onPicks(picks.length ? [] : shown.map(({ id }) => id)) },
      picks.length ? "Clear" : "Pick all");
  return make(Card, { title: "Tables", tasks: [catalog], tools, flush: true },
    all.length > MANY_TABLES && h(".padded",
      input(filter, setFilter, { type: "search", placeholder: "Find", "aria-label": "Find" })),
    catalog.answer && !all.length && h("p.padded.muted", "There is no table that you may read."),
    h("ul.tables", shown.map((entry) => make(TableEntry, {
      key: entry.id,
      entry,
      picked: picks.includes(entry.id),
      onPick: () => onPicks(toggled(picks, entry.id)),
    }))));
}

/** @param {{load: ReturnType<typeof useAction<"load">>, onLoaded(): void}} props */
function Loader({ load, onLoaded }) {
  const [name, setName] = useState("");
  /** @type {Parameters<typeof Upload>[0]["onFile"]} */
  async function onFile(file, conventions) {
    if (!(await load.start({ ...conventions, table: name }, file))) return;
    setName("");
    onLoaded();
  }
  const made = !load.running && load.answer;
  return make(Card, { title: "Load a CSV file", tasks: [load] }, h(".stack",
    field("New table", input(name, setName, { placeholder: "Named after the file" })),
    make(Upload, { text: "Choose a file", task: load, onFile }),
    made && h("p.done", { role: "status" },
      [`Loaded ${counted(made.rows, "row")} into ${made.name}.`, ...made.notes].join(" "))));
}

/** @param {{source: Source, onSource(source: Source): void}} props */
function Columns({ source, onSource }) {
  const tools = group(
    h("a.button.small", { href: "#factorization" }, "Factorize"),
    h("a.button.small.primary", { href: "#models" }, "Find models"));
  return make(Card, { title: "Columns", about: "Those ticked go into the matrix", tools },
    h(".chips", source.columns.map(({ name, usable, left_out, counts_as }, at) => {
      const isIn = !source.exclude.includes(name);
      const flip = () => onSource({ ...source, exclude: toggled(source.exclude, name) });
      return h("label.chip", { key: at, className: isIn && "on" },
        checkbox(isIn, flip, !usable), h("span", name),
        h("span.muted", isIn ? counts_as === "levels" && "levels" : left_out));
    })));
}

/** @param {{source: Source, preview: Task<Answers["preview"]>}} props */
function Preview({ source: { columns }, preview }) {
  const isNumber = columns.map((column) => column.counts_as === "number");
  return make(Card, { title: "First rows", tasks: [preview], flush: true },
    preview.answer && !preview.running && table(
      columns.map(({ name }, at) => `${isNumber[at] ? "#" : " "}${name}`),
      preview.answer.rows.map((row, key) => h("tr", { key }, ...row.map((cell, at) =>
        h(isNumber[at] ? "td.number" : "td.clipped", cell ?? h("span.muted", "NULL")))))),
    preview.answer?.rows.length === 0 && h("p.padded.warning", "The query returns no row."));
}

/**
 * @param {{catalog: Task<Answers["tables"]> & {retry(): void}, source?: Source,
 *   onSource(source?: Source): void}} props
 */
export function Data({ catalog, source, onSource }) {
  const [picks, setPicks] = useState(/** @type {number[]} */ ([]));
  const [text, setText] = useState(() => sessionStorage.getItem(location.pathname) ?? "");
  const join = useAction("join");
  const check = useAction("source");
  const load = useAction("load");
  const preview = useTask("preview", source && { source: source.text });

  /** @param {string} query */
  async function run(query) {
    sessionStorage.setItem(location.pathname, query);
    setText(query);
    onSource(undefined);
    if (!query.trim()) return check.reset();
    const { columns } = (await check.start({ source: query })) ?? {};
    if (!columns) return;
    const exclude = new Set(columns.filter((one) => one.left_out).map((one) => one.name));
    onSource({ text: query, columns, exclude: [...exclude] });
  }
  /** @param {number[]} ids */
  async function onPicks(ids) {
    setPicks(ids);
    if (!ids.length) join.reset();
    const joined = ids.length ? await join.start({ ids }) : { source: "" };
    if (joined) run(joined.source);
  }
  useEffect(() => void run(text), []);

  const notes = join.answer?.source === text ? join.answer.notes.join(" · ") : "";
  return h(".columns",
    h(".stack",
      make(Tables, { catalog, picks, onPicks }),
      make(Loader, { load, onLoaded: catalog.retry })),
    h(".stack",
      make(Card, {
        title: "Query",
        about: "Pick tables to get their join, or write any SELECT",
        tasks: [join, check],
      },
      make(Editor, { name: "Query", value: text, onChange: setText, onRun: () => run(text) }),
      h(".row.below",
        h("p.muted.grow", source && source.text !== text ? "Edited, and not yet run." : notes),
        h("button.primary", { onClick: () => run(text) }, "Run", h("kbd", "Ctrl ↵")))),
      !text && make(Empty, { title: "From tables to a model" },
        "Pick the tables on the left. Their join is summed once without being built, and every " +
        "model after that comes from those sums."),
      source && make(Columns, { source, onSource }),
      source && make(Preview, { source, preview }),
      make(Sql, { of: [load, preview] })));
}
