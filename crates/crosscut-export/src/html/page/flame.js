// A flame graph that zooms and searches, by mouse or keyboard. Only frames wide enough to see become elements.

import { buildTree, describeWeight, formatPlace, outermostMatches, totalWeight } from './call_tree.js';
import { addSection, hideTip, isPlainKey, make, searchBox, showTip } from './common.js';

const FRAME_HEIGHT = 21;
const CHARACTER_WIDTH = 8;
const NARROWEST_FRAME = 0.001;
const NARROWEST_NAMED_FRAME = 0.02;
const FLAME_HELP = 'Click a frame to zoom. Arrow keys move, Enter zooms, Escape zooms out, and C lists callers.';

/** Drops a path's leading parts until it fits. @param {string} name @param {number} room @returns {string} */
export function shorten(name, room) {
  let short = name;
  while (short.length > room && /^\w+::\w/.test(short)) short = short.replace(/^\w+::/, '');
  return short;
}

/**
 * The frames to draw when `focus` fills the width, each with its left edge and width from 0 to 1.
 * @param {TreeNode} focus @returns {[TreeNode, number, number][]}
 */
function placeFrames(focus) {
  /** @type {[TreeNode, number, number][]} */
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

/**
 * The node beneath `root` that is `old` of another folding of the same tree, or else its nearest caller.
 * @param {TreeNode} root @param {TreeNode} old @returns {TreeNode}
 */
function counterpart(root, old) {
  const path = [];
  for (let node = old; node.parent; node = node.parent) path.push(node);
  let found = root;
  for (const { label, weight } of path.reverse()) {
    const candidates = [...found.children];
    for (const node of candidates) {
      if (node.label === label && node.weight === weight) {
        found = node;
        break;
      }
      // Only system frames can have been unfolded in between.
      if (node.label.colour === 'system') candidates.push(...node.children);
    }
  }
  return found;
}

export class FlameGraph {
  /** @param {FlameData} data @param {import('./callers.js').CallersDialog} callers */
  constructor(data, callers) {
    this.data = data;
    this.callers = callers;
    this.query = '';
    this.root = buildTree(data, () => false);
    /** The frame that fills the width. */
    this.focus = this.root;
    /** The frame that keys act on. */
    this.cursor = this.root;
    /** @type {Map<TreeNode, HTMLElement>} */
    this.elements = new Map();

    this.graph = make('div', { className: 'graph', tabIndex: 0, role: 'application', ariaLabel: `${data.title}. ${FLAME_HELP}` });
    this.graph.onmouseleave = hideTip;
    this.graph.onkeydown = (event) => this.press(event);
    this.graph.onfocus = () => this.moveCursor(this.cursor);
    this.status = make('p', { className: 'status', role: 'status' }, FLAME_HELP);
    this.found = make('output');
    this.reset = make('button', { onclick: () => this.zoom(this.root) }, 'Zoom out');
    this.showCallers = make('button', { onclick: () => callers.open(this.focus.label) }, 'Callers');
    this.unfold = make('input', { type: 'checkbox', onchange: () => this.refold() });
    const search = searchBox('Search frames', (query) => {
      this.query = query;
      this.refold();
    });
    const toggle = make('label', { className: 'quiet' }, this.unfold, 'all system frames');
    const controls = [this.found, this.showCallers, this.reset, search, toggle];
    addSection('flame', data.title, data.hint, ...controls).append(this.graph, this.status);
    this.draw();
    addEventListener('resize', () => this.draw());
  }

  /** @param {FrameLabel} label @returns {boolean} */
  matches(label) {
    return this.query !== '' && label.name.toLowerCase().includes(this.query);
  }

  /** A frame that matches the search is never folded away. @returns {void} */
  refold() {
    this.root = buildTree(this.data, (label) => this.unfold.checked || this.matches(label));
    this.focus = counterpart(this.root, this.focus);
    this.cursor = this.focus;
    this.draw();
  }

  /** @param {TreeNode} node @returns {void} */
  zoom(node) {
    this.focus = node;
    this.draw();
    this.moveCursor(node);
  }

  /** @param {TreeNode} node @returns {string} */
  describe(node) {
    const place = formatPlace(node.label.origin, node.line);
    return describeWeight(this.data, node.weight) + (place && `, ${place}`);
  }

  /** @param {TreeNode} node @returns {void} */
  moveCursor(node) {
    this.elements.get(this.cursor)?.classList.remove('cursor');
    this.cursor = node;
    this.elements.get(node)?.classList.add('cursor');
    this.status.replaceChildren(make('b', {}, node.label.name), ` ${this.describe(node)}`);
  }

  /** The next frame at the cursor's depth, to the left (-1) or right (1). @param {number} step @returns {TreeNode | undefined} */
  beside(step) {
    const level = [...this.elements.keys()].filter((node) => node.depth === this.cursor.depth);
    return level[level.indexOf(this.cursor) + step];
  }

  /** @param {KeyboardEvent} event @returns {void} */
  press(event) {
    /** @type {(node: TreeNode | undefined) => void} */
    const move = (node) => {
      if (!node) return;
      this.moveCursor(node);
      this.elements.get(node)?.scrollIntoView({ block: 'nearest' });
    };
    /** @type {Record<string, () => void>} */
    const actions = {
      arrowup: () => move(this.cursor.parent),
      arrowdown: () => move(this.cursor.children.find((child) => this.elements.has(child))),
      arrowleft: () => move(this.beside(-1)),
      arrowright: () => move(this.beside(1)),
      enter: () => this.zoom(this.cursor),
      escape: () => this.zoom(this.root),
      c: () => this.cursor.parent && this.callers.open(this.cursor.label),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action || !isPlainKey(event)) return;
    event.preventDefault();
    action();
  }

  /** @returns {string} */
  describeMatches() {
    /** @type {(from: TreeNode) => number} */
    const weightBeneath = (from) => totalWeight(outermostMatches(from, (label) => this.matches(label)));
    const weight = weightBeneath(this.root);
    if (weight === 0) return this.data.isPartial ? 'no frame in this page matches' : 'no frame matches';
    const all = `matches ${this.data.isPartial ? 'at least ' : ''}${describeWeight(this.data, weight)}`;
    return this.focus === this.root ? all : `${all}; in this zoom ${describeWeight(this.data, weightBeneath(this.focus))}`;
  }

  /** @param {TreeNode} node @param {number} left @param {number} width @param {number} columns @returns {HTMLElement} */
  frame(node, left, width, columns) {
    const { label } = node;
    const element = make('div', { className: `frame ${label.colour}` });
    if (width > NARROWEST_NAMED_FRAME) {
      element.append(make('span', {}, shorten(label.short ?? label.name, width * columns)), make('small', {}, describeWeight(this.data, node.weight)));
    }
    element.classList.toggle('faded', this.query ? !(node.parent && this.matches(label)) : node.depth < this.focus.depth);
    element.classList.toggle('cursor', node === this.cursor);
    element.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${node.depth * FRAME_HEIGHT}px`;
    element.onclick = () => this.zoom(node);
    element.onmousemove = (event) => showTip(event, label.name, this.describe(node));
    return element;
  }

  /** @returns {void} */
  draw() {
    this.reset.hidden = this.focus === this.root;
    this.showCallers.hidden = this.focus === this.root;
    this.found.value = this.query && this.describeMatches();
    const columns = this.graph.clientWidth / CHARACTER_WIDTH;
    const placed = placeFrames(this.focus);
    this.elements = new Map(placed.map(([node, left, width]) => [node, this.frame(node, left, width, columns)]));
    this.graph.replaceChildren();
    for (const element of this.elements.values()) this.graph.append(element);
    const depth = placed.reduce((deepest, [node]) => Math.max(deepest, node.depth), 0);
    this.graph.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
  }
}
