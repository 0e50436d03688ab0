// Elements without a build step. React writes every string as text.

/**
 * An element from a tag with classes, such as "td.number", perhaps its attributes, and children.
 * @param {string} selector
 * @param {...(Child | Record<string, unknown>)} rest
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const first = rest[0];
  const hasAttributes =
    typeof first === "object" && first && !Array.isArray(first) && !React.isValidElement(first);
  const attributes = /** @type {Record<string, unknown>} */ (hasAttributes ? rest.shift() : {});
  const className = [...classes, attributes.className].filter(Boolean).join(" ") || undefined;
  const children = /** @type {Child[]} */ (rest);
  return React.createElement(tag || "div", { ...attributes, className }, ...children);
}

/** An element from one of our components. */
export const make = React.createElement;

/** @param {Child[]} children */
export const group = (...children) => make(React.Fragment, null, ...children);
