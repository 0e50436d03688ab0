// The learned tables, and a query to put to the estimator.

import { useAction, useTask } from "../api.js";
import { ago, bytes, percent } from "../format.js";
import { group, h, make } from "../html.js";
import { Card, table } from "../parts/card.js";
import { checkbox, field, input, select } from "../parts/controls.js";
import { Editor, Sql } from "../parts/sql.js";
import { Count, Members, Plan } from "./estimate_results.js";

const { useState } = React;

const MOST_PARAMETERS = 30;
const HEADINGS = ["Table", "State", "Learned", "#Rows changed", "#Size", "Details", ""];
/** @type {import("../parts/controls.js").Options} */
const ERRORS = [["", "Any"], ["0.1", "10%"], ["0.01", "1%"], ["0", "None: count"]];

/**
 * @param {{status: Task<Answers["status"]> & {retry(): void}, tables: Table[],
 *   learn: ReturnType<typeof useAction<"learn">>, onExample(table: string): void}} props
 */
function LearnedTables({ status, tables, learn, onExample }) {
  const [picked, setPicked] = useState("");
  const learned = status.answer?.tables ?? [];
  const names = tables.filter((one) => !one.is_view).map((one) => one.name);
  const name = picked || names[0];
  const tools = group(
    name && select(name, names.map((one) => [one, one]), setPicked,
      { "aria-label": "Table to learn", className: "small" }),
    name && h("button.small", { onClick: () => learn.start({ table: name }).then(status.retry) },
      "Learn"),
    h("button.small", { onClick: status.retry }, "Refresh"));
  return make(Card, { title: "Learned tables", tasks: [status, learn], tools, flush: true },
    status.answer && (learned.length === 0
      ? h("p.padded.muted", "None yet. Learning a table changes the plans of queries on it.")
      : table(HEADINGS, learned.map((one) =>
        h("tr", { key: one.relation },
          h("th", { scope: "row" }, one.relation),
          h("td", h("span.state", { className: one.state }, one.state)),
          h("td", ago(one.age)),
          h("td.number", percent(one.changed_fraction)),
          h("td.number", { title: one.members?.join(", ") }, bytes(one.bytes)),
          h("td.reason.muted", one.note, one.joins?.map((join) => h("p", { key: join }, join))),
          h("td.number",
            h("button.link", { onClick: () => onExample(one.relation) }, "Try a filter")))))));
}

/** @param {string} query */
function countParameters(query) {
  const bare = query.replace(/'[^']*'|"[^"]*"|--.*/g, "");
  const numbers = [...bare.matchAll(/(?<![\w$])\$(\d+)/g)].map((found) => Number(found[1]));
  return Math.min(MOST_PARAMETERS, Math.max(0, ...numbers));
}

/** @param {{tables: Table[]}} props */
export function Estimates({ tables }) {
  const status = useTask("status", {});
  const learn = useAction("learn");
  const example = useAction("example");
  const plan = useAction("plan");
  const members = useAction("members");
  const count = useAction("count");
  const [text, setText] = useState("");
  const [values, setValues] = useState(/** @type {Record<number, string>} */ ({}));
  const [actual, setActual] = useState(true);
  const [maxError, setMaxError] = useState("");
  /** @param {string} query */
  const paramsOf = (query) =>
    Array.from({ length: countParameters(query) }, (_, at) => values[at] ?? "");

  /** @param {string} query */
  async function run(query) {
    const given = { query, params: paramsOf(query) };
    setText(query);
    [plan, count].forEach((task) => task.reset());
    // The quickest goes first, so that a fault in the query is reported once.
    if (!(await members.start(given))) return;
    plan.start({ ...given, actual });
    count.start({ ...given, max_error: maxError ? Number(maxError) : null });
  }
  /** @param {string} name */
  const onExample = (name) =>
    example.start({ table: name }).then((made) => made && run(made.query));

  return group(
    make(LearnedTables, { status, tables, learn, onExample }),
    make(Card, {
      title: "Query",
      about: "Paste a SELECT. It may hold $1, $2 and so on",
      tasks: [example, { ...members, answer: undefined }],
    },
    make(Editor, { name: "Query", value: text, onChange: setText, onRun: () => run(text) }),
    h(".row.below.inline",
      ...paramsOf(text).map((value, at) =>
        field(`$${at + 1}`, input(value, (typed) => setValues({ ...values, [at]: typed })))),
      h("label.check", checkbox(actual, () => setActual(!actual)), "Run it for the actual rows"),
      field("Error of the count", select(maxError, ERRORS, setMaxError)),
      h(".grow"),
      h("button.primary", { onClick: () => run(text) }, "Estimate", h("kbd", "Ctrl ↵")))),
    members.answer &&
      group(make(Count, { count }), make(Plan, { plan }), make(Members, { members })),
    make(Sql, { of: [learn, status, plan, members, count] }));
}
