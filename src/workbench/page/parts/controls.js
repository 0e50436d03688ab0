// Form controls. Each is the browser's own, so the keyboard works as it does elsewhere.

import { h } from "../html.js";

/** @typedef {React.ChangeEvent<HTMLInputElement>} Change */
/** @typedef {[value: string, text: string][]} Options */

/**
 * @param {string} name
 * @param {Child} control
 */
export const field = (name, control) => h("label.field", h("span", name), control);

/**
 * @param {string} value
 * @param {(value: string) => void} onChange
 * @param {Record<string, unknown>} [attributes]
 */
export const input = (value, onChange, attributes) =>
  h("input", {
    value,
    onChange: (/** @type {Change} */ event) => onChange(event.target.value),
    spellCheck: false,
    ...attributes,
  });

/**
 * @param {boolean} checked
 * @param {() => void} onChange
 * @param {boolean} [disabled]
 */
export const checkbox = (checked, onChange, disabled) =>
  h("input", { type: "checkbox", checked, onChange, disabled });

/**
 * @param {string} value
 * @param {Options} options
 * @param {(value: string) => void} onChange
 * @param {Record<string, unknown>} [attributes]
 */
export const select = (value, options, onChange, attributes) =>
  h("select", {
    value,
    onChange: (/** @type {Change} */ event) => onChange(event.target.value),
    ...attributes,
  }, options.map(([option, text]) => h("option", { key: option, value: option }, text)));

/**
 * Radio buttons in a row.
 * @param {{name: string, value: string, options: Options, onChange(value: string): void}} props
 */
export function Segments({ name, value, options, onChange }) {
  const id = React.useId();
  return h(".segments", { role: "radiogroup", "aria-label": name }, options.map(([option, text]) =>
    h("label", { key: option, "data-value": option },
      h("input.unseen",
        { type: "radio", name: id, checked: option === value, onChange: () => onChange(option) }),
      h("span", text))));
}

/**
 * @param {() => void} onSubmit
 * @param {Child[]} children
 */
export const form = (onSubmit, ...children) =>
  h("form.row", {
    onSubmit: (/** @type {Event} */ event) => {
      event.preventDefault();
      onSubmit();
    },
  }, ...children);

/**
 * @template T
 * @param {T[]} items
 * @param {T} item
 */
export const toggled = (items, item) =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
