// A flame graph that zooms and searches. Only frames wide enough to see become elements.

import { addSection, CATEGORIES, formatShare, formatTime, hideTip, make, searchBox, showTip } from './common.js';

const FRAME_HEIGHT = 21;
const CHARACTER_WIDTH = 8;
const NARROWEST_FRAME = 0.001;

/**
 * Unless `whole`, it leaves out each system frame that hands 99% of its weight to one callee.
 * @param {FlameData} data @param {boolean} whole @returns {FlameNode}
 */
function flameTree(data, whole) {
  /** @type {FlameNode[]} */
  const path = [];
  for (const [index, [level, label, weight]] of data.nodes.entries()) {
    const [name, module, category] = data.labels[label];
    const [parent, next] = [path[level - 1], data.nodes[index + 1]];
    if (!whole && CATEGORIES[category] === 'system' && next?.[0] > level && next[2] >= 0.99 * weight) {
      path[level] = parent;
      continue;
    }
    path[level] = { name, module, category, weight, depth: parent ? parent.depth + 1 : 0, parent, children: [] };
    parent?.children.push(path[level]);
  }
  return path[0];
}

/** Drops a path's leading parts until it fits. @param {string} name @param {number} room @returns {string} */
function shorten(name, room) {
  let short = name;
  while (short.length > room && /^\w+::\w/.test(short)) short = short.replace(/^\w+::/, '');
  return short;
}

/**
 * The weight of the matching frames, where one inside another counts once.
 * @param {FlameNode} root @param {(node: FlameNode) => boolean} matches @returns {number}
 */
function matchedWeight(root, matches) {
  let weight = 0;
  const pending = [root];
  for (const node of pending) {
    if (matches(node)) weight += node.weight;
    else for (const child of node.children) pending.push(child);
  }
  return weight;
}

/**
 * The frames to draw when `focus` fills the width, each with its left edge and width from 0 to 1.
 * @param {FlameNode} focus @returns {[FlameNode, number, number][]}
 */
function placeFrames(focus) {
  /** @type {[FlameNode, number, number][]} */
  const placed = [[focus, 0, 1]];
  for (let [node, left] of placed) {
    for (const child of node.children) {
      const width = child.weight / focus.weight;
      if (width >= NARROWEST_FRAME) placed.push([child, left, width]);
      left += width;
    }
  }
  for (let outer = focus.parent; outer; outer = outer.parent) placed.push([outer, 0, 1]);
  return placed;
}

/** @param {FlameData} data @returns {void} */
export function addFlame(data) {
  let root = flameTree(data, false);
  let [focus, query, columns] = [root, '', 0];
  /** @type {(node: FlameNode) => boolean} */
  const matches = (node) => node !== root && node.name.toLowerCase().includes(query);
  /** @type {(weight: number) => string} */
  const describe = (weight) => {
    const amount = data.unitNs === null ? weight.toLocaleString('en') : formatTime(weight * data.unitNs);
    return `${amount}, ${formatShare(weight, root.weight)}`;
  };

  const graph = make('div', { className: 'graph', onmouseleave: hideTip });
  const found = make('output');
  const reset = make('button', { onclick: () => draw(root) }, 'Zoom out');
  const search = searchBox('Search frames', (text) => {
    query = text;
    found.value = query && `matches ${describe(matchedWeight(root, matches))}`;
    draw(focus);
  });

  const whole = make('input', { type: 'checkbox' });
  whole.onchange = () => {
    root = flameTree(data, whole.checked);
    draw(root);
  };

  /** @param {[FlameNode, number, number]} placed @returns {HTMLElement} */
  function frame([node, left, width]) {
    const element = make('div', { className: `frame ${CATEGORIES[node.category]}` });
    if (width > 0.02) element.append(make('span', {}, shorten(node.name, width * columns)), make('small', {}, describe(node.weight)));
    element.classList.toggle('faded', query ? !matches(node) : node.depth < focus.depth);
    element.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${node.depth * FRAME_HEIGHT}px`;
    element.onclick = () => draw(node);
    element.onmousemove = (event) =>
      showTip(event, node.name, describe(node.weight) + (node.module ? ` in ${node.module}` : ''));
    return element;
  }

  /** @param {FlameNode} node @returns {void} */
  function draw(node) {
    focus = node;
    reset.hidden = focus === root;
    columns = graph.clientWidth / CHARACTER_WIDTH;
    const placed = placeFrames(focus);
    const depth = placed.reduce((deepest, [{ depth }]) => Math.max(deepest, depth), 0);
    graph.replaceChildren();
    for (const place of placed) graph.append(frame(place));
    graph.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
  }

  const toggle = make('label', { className: 'quiet' }, whole, 'all system frames');
  addSection('flame', data.title, data.hint, found, reset, search, toggle).append(graph);
  draw(root);
}
