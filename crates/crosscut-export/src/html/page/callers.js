// A dialog with the callers and callees of one function, span or command, by each weight that it has.
//
// Where something recurses, only its outermost calls count. So its callers add up to its total, and so
// do its callees with its own weight.

import { buildTree, describeWeight, formatPlace, formatWeight, identity, outermostMatches, totalWeight } from './call_tree.js';
import { formatCount, formatShare, hideTip, make } from './common.js';

const MOST_NEIGHBOURS = 50;

/**
 * Sums up the calls of each label, heaviest first. Each keeps the line of its heaviest call.
 * @param {Neighbour[]} calls @returns {Neighbour[]}
 */
function sumByLabel(calls) {
  /** @type {Map<FrameLabel, Neighbour>} */
  const sums = new Map();
  for (const { label, weight, line } of [...calls].sort((a, b) => b.weight - a.weight)) {
    const sum = sums.get(label) ?? { label, weight: 0, line };
    sum.weight += weight;
    sums.set(label, sum);
  }
  return [...sums.values()].sort((a, b) => b.weight - a.weight);
}

export class CallersDialog {
  /** @param {FlameData[]} flames */
  constructor(flames) {
    this.graphs = flames.map((data) => ({
      data,
      root: buildTree(data, () => true),
      labels: new Map(data.labels.map((label) => [identity(label), label])),
    }));
    /** What has been shown since it was opened. @type {Named[]} */
    this.trail = [];
    this.element = document.body.appendChild(make('dialog', { ariaLabel: 'Callers and callees' }));
    this.element.onclick = (event) => {
      // The backdrop is all of the dialog that its content does not cover.
      if (event.target === this.element) this.element.close();
    };
  }

  /** Whether any flame graph has it. @param {Named} named @returns {boolean} */
  knows(named) {
    return this.graphs.some(({ labels }) => labels.has(identity(named)));
  }

  /** @param {Named} named @returns {void} */
  open(named) {
    hideTip();
    if (!this.element.open) this.trail = [];
    this.trail.push(named);
    this.draw();
  }

  /** @returns {void} */
  draw() {
    const named = this.trail[this.trail.length - 1];
    const back = make('button', { disabled: this.trail.length < 2 }, 'Back');
    back.onclick = () => {
      this.trail.pop();
      this.draw();
    };
    const close = make('button', { onclick: () => this.element.close() }, 'Close');
    const { module, file } = named.origin;
    const heading = make('h2', {}, named.name, make('small', {}, file ? `${file}, in ${module}` : module));
    const content = make('div', {}, make('div', { className: 'bar' }, heading, back, close));
    for (const { data, root, labels } of this.graphs) {
      const label = labels.get(identity(named));
      if (label) content.append(...this.describe(data, root, label));
    }
    this.element.replaceChildren(content);
    if (!this.element.open) this.element.showModal();
    close.focus();
  }

  /** @param {FlameData} data @param {TreeNode} root @param {FrameLabel} label @returns {HTMLElement[]} */
  describe(data, root, label) {
    const nodes = outermostMatches(root, (other) => other === label);
    const total = totalWeight(nodes);
    const callers = nodes.flatMap(({ parent, weight, callLine }) => (parent?.parent ? [{ label: parent.label, weight, line: callLine }] : []));
    const callees = nodes.flatMap((node) => node.children);
    const own = formatWeight(data, total - totalWeight(callees));
    const summary = data.isPartial
      ? `at least ${describeWeight(data, total)}; the narrowest frames are not in this page`
      : `${describeWeight(data, total)}; self ${own}`;
    const lists = [this.list('Callers', data, callers, total), this.list('Callees', data, callees, total)];
    return [make('h3', {}, `By ${data.measure}`, make('small', {}, summary)), make('div', { className: 'neighbours' }, ...lists)];
  }

  /** @param {string} title @param {FlameData} data @param {Neighbour[]} calls @param {number} total @returns {HTMLElement} */
  list(title, data, calls, total) {
    const neighbours = sumByLabel(calls);
    const rows = neighbours.slice(0, MOST_NEIGHBOURS).map(({ label, weight, line }) => {
      const name = make('button', { className: 'name', title: label.name, onclick: () => this.open(label) }, label.short ?? label.name);
      const place = make('small', {}, formatPlace(label.origin, line));
      const cells = [make('div', {}, name, place), formatWeight(data, weight), formatShare(weight, total)];
      return make('tr', {}, ...cells.map((cell) => make('td', {}, cell)));
    });
    const more = neighbours.length - rows.length;
    const remark = neighbours.length === 0 ? ': none' : more > 0 ? `, without the ${formatCount(more)} lightest` : '';
    return make('table', {}, make('caption', {}, title + remark), ...rows);
  }
}
