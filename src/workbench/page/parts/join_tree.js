// A tree of inputs, drawn from left to right.

import { h } from "../html.js";

/**
 * @template {InTree} Node
 * @param {Node[]} nodes
 * @param {(node: Node) => Child} draw
 */
export function joinTree(nodes, draw) {
  // Parents come first, and two inputs may have one name.
  const parents = nodes.map((node, at) =>
    nodes.slice(0, at).map((earlier) => earlier.input).lastIndexOf(node.parent));
  /**
   * @param {number} parent
   * @returns {Child}
   */
  const below = (parent) => parents.includes(parent) &&
    h("ul", nodes.map((node, at) =>
      parents[at] === parent && h("li", { key: at }, draw(node), below(at))));
  return h(".join-tree", below(-1));
}
