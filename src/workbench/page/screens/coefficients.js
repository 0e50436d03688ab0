// A model's coefficients, each drawn with its interval.

import { number, pValue } from "../format.js";
import { h, make } from "../html.js";
import { Card, table } from "../parts/card.js";

/**
 * The intercept would dwarf the rest, so it sets no scale and is not drawn.
 * @param {Coefficient[]} slopes
 * @returns {(coefficient: Coefficient) => Child}
 */
function drawing(slopes) {
  const ends = slopes.flatMap((one) => [one.estimate ?? 0, one.conf_low ?? 0, one.conf_high ?? 0]);
  const least = Math.min(0, ...ends);
  const span = Math.max(0, ...ends) - least || 1;
  /** @param {number} value */
  const x = (value) => `${3 + (94 * (value - least)) / span}%`;
  return ({ estimate, conf_low, conf_high }) => estimate != null &&
    h("svg.interval", { "aria-hidden": true, className: estimate < 0 && "negative" },
      h("line.zero", { x1: x(0), x2: x(0), y1: 0, y2: "100%" }),
      h("line.stem", { x1: x(0), x2: x(estimate), y1: "50%", y2: "50%" }),
      conf_low != null && conf_high != null &&
        h("line.range", { x1: x(conf_low), x2: x(conf_high), y1: "50%", y2: "50%" }),
      h("circle", { cx: x(estimate), cy: "50%", r: 3.5 }));
}

/** @param {{model: Model}} props */
export function Coefficients({ model: { coefficients, penalty } }) {
  const draw = drawing(coefficients.slice(1));
  const tests = penalty ? [] : ["#95% interval", "#Std. error", "#p"];
  const about = penalty && "A penalized fit has no intervals";
  return make(Card, { title: "Coefficients", about, flush: true },
    table(["Term", "#Estimate", "", ...tests], coefficients.map((one, at) =>
      h("tr", { key: at },
        h("th.clipped", { scope: "row", title: one.term }, one.term),
        h("td.number.strong", number(one.estimate)),
        h("td.drawn.muted", one.note ?? (at > 0 && draw(one))),
        ...(penalty ? [] : [
          one.conf_low == null ? "–" : `${number(one.conf_low)} to ${number(one.conf_high)}`,
          number(one.std_error),
          pValue(one.p_value),
        ]).map((text) => h("td.number", text))))));
}
