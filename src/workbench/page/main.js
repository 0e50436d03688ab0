// The frame of the page, and what its screens share.

import { useTask } from "./api.js";
import { group, h, make } from "./html.js";
import { Card, Empty } from "./parts/card.js";
import { UploadLimit } from "./parts/upload.js";
import { Compare } from "./screens/compare.js";
import { Data } from "./screens/data.js";
import { Estimates } from "./screens/estimates.js";
import { Factorization } from "./screens/factorization.js";
import { Models } from "./screens/models.js";
import { Predict } from "./screens/predict.js";

const { useEffect, useRef, useState } = React;

const SCREENS = ["data", "factorization", "models", "predict", "compare", "estimates"];
const OF_A_SOURCE = SCREENS.slice(1, 5);

/** @param {string} name */
const titleOf = (name) => name[0].toUpperCase() + name.slice(1);

function useScreen() {
  const read = () => SCREENS.find((name) => `#${name}` === location.hash) ?? SCREENS[0];
  const [screen, setScreen] = useState(read);
  useEffect(() => window.addEventListener("hashchange", () => setScreen(read())), []);
  useEffect(() => {
    document.title = `${titleOf(screen)} · ufl_qa workbench`;
    window.scrollTo(0, 0);
  }, [screen]);
  return screen;
}

/**
 * A screen does no work until it is first wanted, and then keeps its state while hidden.
 * @param {{name: string, shown: string, wanted?: boolean, children?: Child}} props
 */
function Screen({ name, shown, wanted, children }) {
  const opened = useRef(false);
  opened.current = opened.current || Boolean(wanted) || name === shown;
  return h("section.screen", { "data-screen": name, hidden: name !== shown },
    h("h1.unseen", titleOf(name)), opened.current && children);
}

/** @param {{source: Source, shown: string}} props */
function SourceScreens({ source, shown }) {
  const opened = useRef(false);
  opened.current = opened.current || OF_A_SOURCE.includes(shown);
  const { text, exclude } = source;
  const matrix = useTask("matrix", opened.current && { source: text, exclude });
  const sample = useTask("sample", matrix.answer && { matrix: matrix.answer.key });
  const [model, setModel] = useState(/** @type {Model | undefined} */ (undefined));
  const needsModel = matrix.answer
    ? make(Empty, { title: "No model yet", to: "models" }, "Choose one, and come back.")
    : make(Card, { title: "The matrix", tasks: [matrix] });
  return group(
    make(Screen, { name: "factorization", shown }, make(Factorization, { source, matrix })),
    make(Screen, { name: "models", shown, wanted: shown === "predict" || shown === "compare" },
      make(Models, { source, matrix, sample, onModel: setModel })),
    make(Screen, { name: "predict", shown }, model
      ? make(Predict, { key: JSON.stringify(model.features), model, sample })
      : needsModel),
    make(Screen, { name: "compare", shown },
      model ? make(Compare, { key: JSON.stringify([model.label, model.features]), model })
        : needsModel));
}

function App() {
  const shown = useScreen();
  const catalog = useTask("tables", {});
  // Tables come and go while the page is open.
  useEffect(() => void (shown === "data" && catalog.answer && catalog.retry()), [shown]);
  const [chosen, setChosen] = useState(/** @type {{source?: Source, serial: number}} */ (
    { serial: 0 }));
  /** @param {Source} [source] */
  const onSource = (source) => setChosen(({ serial }) => ({ source, serial: serial + 1 }));
  const session = catalog.answer;
  return group(
    h("header.top",
      h("span.brand", h("img", { src: "icon.svg", alt: "" }), "ufl_qa", h("span", "workbench")),
      h("nav", { "aria-label": "Screens" }, SCREENS.map((name) =>
        h("a", { key: name, href: `#${name}`, "aria-current": name === shown && "page" },
          titleOf(name)))),
      session && h("span.session", { title: "Role and database" },
        `${session.role} @ ${session.database}`)),
    h("main", make(UploadLimit.Provider, { value: session?.most_upload_bytes ?? Infinity },
      make(Screen, { name: "data", shown, wanted: true },
        make(Data, { catalog, source: chosen.source, onSource })),
      chosen.source
        ? make(SourceScreens, { key: chosen.serial, source: chosen.source, shown })
        : OF_A_SOURCE.map((name) => make(Screen, { key: name, name, shown },
          make(Empty, { title: "No query yet", to: "data" },
            "Pick some tables or write a query, and come back."))),
      make(Screen, { name: "estimates", shown },
        make(Estimates, { tables: session?.tables ?? [] })))));
}

ReactDOM.createRoot(/** @type {Element} */ (document.getElementById("app"))).render(make(App));
