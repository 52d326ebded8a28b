// The call tree behind a flame graph, and what can be asked of it.

import { formatCount, formatShare, formatTime } from './common.js';

/**
 * Leaves out each system frame that hands 99% of its weight to one callee, unless it `isKept`.
 * @param {FlameData} data @param {(label: FrameLabel) => boolean} isKept @returns {TreeNode}
 */
export function buildTree(data, isKept) {
  /** The node that stands for each level of the path to the present one. @type {TreeNode[]} */
  const path = [];
  for (const [index, [level, labelIndex, weight, line, callLine]] of data.nodes.entries()) {
    const label = data.labels[labelIndex];
    const parent = path[level - 1];
    const [nextLevel, , nextWeight] = data.nodes[index + 1] ?? [0, 0, 0];
    const passesOn = nextLevel > level && nextWeight >= 0.99 * weight;
    if (label.colour === 'system' && passesOn && !isKept(label)) {
      path[level] = parent;
      continue;
    }
    path[level] = { label, weight, line, callLine, depth: parent ? parent.depth + 1 : 0, parent, children: [] };
    parent?.children.push(path[level]);
  }
  return path[0];
}

/**
 * The nodes from `root` down that match, without those inside another.
 * @param {TreeNode} root @param {(label: FrameLabel) => boolean} matches @returns {TreeNode[]}
 */
export function outermostMatches(root, matches) {
  const found = [];
  const pending = [root];
  for (const node of pending) {
    if (node.parent && matches(node.label)) found.push(node);
    else for (const child of node.children) pending.push(child);
  }
  return found;
}

/** @param {{ weight: number }[]} nodes @returns {number} */
export function totalWeight(nodes) {
  return nodes.reduce((total, node) => total + node.weight, 0);
}

/** Equal for the same function, span or command. @param {Named} named @returns {string} */
export function identity({ name, origin }) {
  return JSON.stringify([name, origin.module, origin.file, origin.firstLine]);
}

/** Such as `solver.c:41`, or else the module. @param {Origin} origin @param {number | null} line @returns {string} */
export function formatPlace(origin, line) {
  const file = origin.file?.split('/').at(-1);
  if (file === undefined) return origin.module;
  return line === null ? file : `${file}:${line}`;
}

/** @param {FlameData} data @param {number} weight @returns {string} */
export function formatWeight(data, weight) {
  return data.unitNs === null ? formatCount(weight) : formatTime(weight * data.unitNs);
}

/** A weight with its share of the whole graph. @param {FlameData} data @param {number} weight @returns {string} */
export function describeWeight(data, weight) {
  const [, , whole] = data.nodes[0];
  return `${formatWeight(data, weight)}, ${formatShare(weight, whole)}`;
}
