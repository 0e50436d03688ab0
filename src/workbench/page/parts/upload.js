// Choosing a CSV file, and settling what it leaves ambiguous.

import { bytes } from "../format.js";
import { h } from "../html.js";
import { field, select } from "./controls.js";

const { useState } = React;

/** The largest upload that the server takes, in bytes. */
export const UploadLimit = React.createContext(Infinity);

/** @type {[key: string, name: string, options: import("./controls.js").Options][]} */
const CONVENTIONS = [
  ["decimal", "Decimal mark", [["", "As the file shows"], ["point", "Point"], ["comma", "Comma"]]],
  ["dates", "Dates", [["", "As the file shows"], ["day", "Day first"], ["month", "Month first"]]],
  ["mixed", "Mixed columns", [["", "Refuse"], ["text", "Read as text"]]],
];

/**
 * @param {{text: string, task: Task & {reset(state: {error: Problem}): void},
 *   onFile(file: File, conventions: Record<string, string>): void}} props
 */
export function Upload({ text, task, onFile }) {
  const most = React.useContext(UploadLimit);
  const [last, setLast] = useState(/** @type {{file?: File, conventions: {}}} */ (
    { conventions: {} }));
  /**
   * @param {File | undefined} file
   * @param {Record<string, string>} conventions
   */
  function send(file, conventions) {
    if (!file) return;
    setLast({ file, conventions });
    if (file.size <= most) onFile(file, conventions);
    else task.reset({ error: { message: `${file.name} is larger than ${bytes(most)}` } });
  }
  /** @type {Record<string, string>} */
  const conventions = last.conventions;
  const asked = CONVENTIONS.filter(([key, name]) =>
    task.error && (conventions[key] || task.error.hint?.includes(`"${name}"`)));
  return h(".stack",
    // A file dropped on the input is chosen too.
    h("label.drop",
      h("input", {
        type: "file",
        accept: ".csv,.tsv,.txt,text/csv",
        onChange: (/** @type {import("./controls.js").Change} */ { target }) => {
          send(target.files?.[0], {});
          target.value = "";
        },
      }),
      h("strong", text), h("span", `or drop one here, up to ${bytes(most)}`)),
    asked.map(([key, name, options]) => h("div", { key }, field(name,
      select(conventions[key] ?? "", options,
        (value) => send(last.file, { ...conventions, [key]: value }))))));
}
