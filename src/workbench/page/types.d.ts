// The libraries' globals, and what the server answers.

/// <reference path="/usr/share/nodejs/@types/react/index.d.ts" />
/// <reference path="/usr/share/nodejs/@types/codemirror/index.d.ts" />
/// <reference path="/usr/share/nodejs/@types/codemirror/addon/runmode/runmode.d.ts" />

declare const ReactDOM: typeof import("react-dom/client");
declare const Chart: typeof import("chart.js").Chart;

type Child = React.ReactNode;
/** A string where a JSON number could not hold it. */
type Figure = number | string | null;

interface Problem {
  message: string;
  detail?: string;
  hint?: string;
  place?: string;
  sqlstate?: string;
}
interface Progress { doing?: string; share?: number | null }
interface Common { sql: string[]; notices: string[]; seconds: number }

interface TaskState<T> {
  /** The last one, while the next is on its way. */
  answer?: T & Common;
  error?: Problem;
  progress?: Progress;
  running?: boolean;
  cancelled?: boolean;
  sql?: string[];
}
interface Task<T = object> extends TaskState<T> { cancel(): void; retry?(): void }

interface Table {
  id: number;
  name: string;
  is_view: boolean;
  rows: Figure;
  columns: { name: string; type: string; is_key: boolean }[];
}
interface Column {
  name: string;
  type: string;
  counts_as: "number" | "levels" | null;
  relation: string | null;
  usable: boolean;
  left_out: string | null;
}
interface Source { text: string; columns: Column[]; exclude: string[] }

interface InTree { input: string | null; parent: string | null }
interface Input extends InTree {
  join_type: string | null;
  keys: string | null;
  variables: string | null;
  rows_in: Figure;
  join_rows: Figure;
  compression: Figure;
  note: string | null;
}
interface Piece {
  place: number[];
  kind: "union" | "product" | "value";
  name: string;
  value: string | null;
  rows: Figure;
  sums: Record<string, Figure>;
  uses: number;
  children: number;
  terms: string[] | null;
}
interface Cell { row_term: string; column_term: string; value: number; correlation: number | null }

type Mark = "sure" | "maybe" | "out";
/** What the user has chosen on the Models screen. */
interface Choice {
  label: string;
  kind: string;
  search: string;
  l1Ratio: string;
  lambda: string;
  marks: Map<string, Mark>;
  pick?: string[];
}
interface Found { features: string[]; aic: Figure; adj_r_squared: Figure }
interface Coefficient {
  term: string;
  estimate: number | null;
  std_error: Figure;
  p_value: number | null;
  conf_low: number | null;
  conf_high: number | null;
  note: string | null;
}
interface Model {
  key: string;
  label: string;
  features: string[];
  penalty: { penalty: string } | null;
  found: Found[];
  steps: { step: number; action: string; feature: string | null; aic: Figure }[];
  summary: Record<string, Figure>;
  coefficients: Coefficient[];
  path: { lambda: number; terms: number; rmse: number; cv_rmse: number; chosen: boolean }[];
  points: { actual: number | null; predicted: number | null }[] | null;
}

interface Sheet { names: string[]; rows: string[][] }
interface Peer { key: string; title: string; installed: boolean }
interface Timing { seconds: number; digits?: number }
interface Learned {
  relation: string;
  state: string;
  changed_fraction: number | null;
  bytes: number | null;
  members: string[] | null;
  joins?: string[] | null;
  note: string | null;
  age: number | null;
}
interface PlanNode {
  depth: number;
  node: string;
  stock_rows: number | null;
  learned_rows: number | null;
  actual_rows: number | null;
  loops: number | null;
  source: string | null;
  reason: string | null;
}

/** By the name of the function in src/workbench/screens. */
interface Answers {
  tables: { role: string; database: string; tables: Table[]; most_upload_bytes: number };
  join: { source: string; notes: string[] };
  source: { source: string; columns: Column[] };
  preview: { rows: (string | null)[][] };
  load: { id: number; name: string; rows: number; notes: string[] };
  tree: { inputs: Input[] };
  level: { piece: Piece; children: Piece[] };
  cofactors: { cells: Cell[]; terms: number };
  flavour: { steps: (InTree & { subquery: string })[]; query: string };
  matrix: { key: string; rows: number };
  sample: { key: string };
  fit: Model;
  inputs: { columns: (Column & { levels: string[] })[]; examples: string[][] };
  read_rows: Sheet & { notes: string[] };
  predict: { predictions: { prediction: Figure; low: Figure; high: Figure; note: string | null }[] };
  download: { csv: string };
  save: { table: string; name: string };
  peers: { peers: Peer[] };
  time_ours: Timing;
  time_peer: Timing;
  status: { tables: Learned[] };
  example: { query: string };
  learn: {};
  plan: { nodes: PlanNode[] };
  members: { members: { member: string; estimate: number | null; weight: number | null }[] };
  count: { estimate: Figure; low: Figure; high: Figure; exact: boolean; method: string };
}
