// Predictions for typed or uploaded rows, and saving the model.

import { useAction, useTask } from "../api.js";
import { counted, number, whole } from "../format.js";
import { group, h, make } from "../html.js";
import { Card, table } from "../parts/card.js";
import { field, form, input } from "../parts/controls.js";
import { Sql } from "../parts/sql.js";
import { Upload } from "../parts/upload.js";

const { useState } = React;

const PAGE = 10;

/**
 * @param {string} name
 * @param {string} text
 */
function offerFile(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {{model: Model, sheet: Sheet, from: number, inputs: Answers["inputs"]["columns"],
 *   answers: Answers["predict"]["predictions"], onRows(rows: string[][]): void}} props
 */
function Grid({ model, sheet: { names, rows }, from, inputs, answers, onRows }) {
  const places = inputs.map(({ name }) => names.indexOf(name));
  const id = React.useId();
  /**
   * @param {string[]} row
   * @param {number} at
   */
  function draw(row, at) {
    const { prediction, low, high, note } = answers[at - from] ?? {};
    /** @param {number} place */
    const edit = (place) => (/** @type {string} */ value) => onRows(rows.map((other, n) =>
      n === at ? row.map((cell, c) => (c === place ? value : cell)) : other));
    const remove = () => onRows(rows.filter((_, n) => n !== at));
    return h("tr", { key: at },
      h("td.rank", whole(at + 1)),
      h("td.number.prediction", number(prediction)),
      h("td.muted", note ?? (low == null ? "" : `${number(low)} to ${number(high)}`)),
      ...inputs.map(({ name, counts_as }, c) => h("td.cell",
        input(row[places[c]], edit(places[c]), {
          "aria-label": `${name}, row ${at + 1}`,
          list: counts_as === "levels" ? id + c : undefined,
        }))),
      h("td.rank",
        h("button.plain", { onClick: remove, "aria-label": `Remove row ${at + 1}` }, "✕")));
  }
  const headings = ["", `#Predicted ${model.label}`, model.penalty ? "" : "95% interval"];
  return group(
    table([...headings, ...inputs.map(({ name }) => ` ${name}`), ""],
      rows.slice(from, from + PAGE).map((row, at) => draw(row, from + at))),
    inputs.map(({ levels }, c) => h("datalist", { key: c, id: id + c },
      levels.map((value) => h("option", { key: value, value })))));
}

/** @param {{model: Model, save: ReturnType<typeof useAction<"save">>}} props */
function Saver({ model, save }) {
  const [into, setInto] = useState("models");
  const [name, setName] = useState(model.label);
  const saved = !save.running && save.answer;
  const about = "The table is made if need be";
  return make(Card, { title: "Save the model", about, tasks: [save] }, h(".stack",
    form(() => save.start({ model: model.key, table: into, name }),
      field("Table", input(into, setInto, { required: true })),
      field("Name", input(name, setName, { required: true })),
      h("button", "Save")),
    saved && h("p.done", { role: "status" }, `Saved as ${saved.name} in ${saved.table}.`)));
}

/** @param {{model: Model, sample: Task<Answers["sample"]>}} props */
export function Predict({ model, sample }) {
  const inputs = useTask("inputs", { model: model.key, sample: sample.answer?.key });
  const upload = useAction("read_rows");
  const download = useAction("download");
  const save = useAction("save");
  const [edited, setSheet] = useState(/** @type {Sheet | undefined} */ (undefined));
  const [wanted, setPage] = useState(0);
  const sheet = edited ?? { names: model.features, rows: inputs.answer?.examples ?? [] };
  const { names, rows } = sheet;
  const last = Math.max(0, Math.ceil(rows.length / PAGE) - 1);
  const page = Math.min(wanted, last);
  const from = page * PAGE;
  const predict = useTask("predict",
    { model: model.key, names, rows: rows.slice(from, from + PAGE) });

  /** @param {string[][]} next */
  const onRows = (next) => setSheet({ names, rows: next });
  function addRow() {
    // A copy is the quickest start for "what if".
    const like = rows[rows.length - 1] ?? [];
    onRows([...rows, names.map((name, c) => (model.features.includes(name) && like[c]) || "")]);
    setPage(Math.floor(rows.length / PAGE));
  }
  /** @type {Parameters<typeof Upload>[0]["onFile"]} */
  async function onFile(file, conventions) {
    const read = await upload.start({ ...conventions, model: model.key }, file);
    if (!read) return;
    setSheet(read);
    setPage(0);
  }
  async function onDownload() {
    const made = await download.start({ model: model.key, names, rows });
    if (made) offerFile("predictions.csv", made.csv);
  }

  /**
   * @param {string} text
   * @param {number} to
   */
  const turner = (text, to) =>
    h("button.small", { disabled: to < 0 || to > last, onClick: () => setPage(to) }, text);
  const tools = h("button.small.primary", { onClick: onDownload, disabled: !rows.length },
    "Download CSV");
  const about = "Type over any value";
  const read = !upload.running && upload.answer;
  return group(
    make(Card,
      { title: "Predictions", about, tools, tasks: [inputs, predict, download], flush: true },
      inputs.answer && make(Grid, {
        model, sheet, from, onRows,
        inputs: inputs.answer.columns,
        answers: predict.answer?.predictions ?? [],
      }),
      h(".row.padded",
        h("button.small", { onClick: addRow }, "Add a row"), h(".grow"),
        last > 0 && group(
          h("span.muted", `${whole(from + 1)} to ${whole(Math.min(from + PAGE, rows.length))} ` +
            `of ${whole(rows.length)}`),
          turner("Previous", page - 1), turner("Next", page + 1)))),
    h(".halves",
      make(Card, { title: "Upload rows", about: "Columns match by name", tasks: [upload] },
        h(".stack", make(Upload, { text: "Choose a CSV file", task: upload, onFile }),
          read && h("p.done", { role: "status" },
            [`Read ${counted(read.rows.length, "row")}.`, ...read.notes].join(" ")))),
      make(Saver, { model, save })),
    make(Sql, { of: [predict, save] }));
}
