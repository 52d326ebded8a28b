// What the page's parts share. Text from the trace only ever becomes text nodes.

/** The classes and colours of the frame categories, in their order in `categories.rs`. */
export const CATEGORIES = ['other', 'program', 'system', 'driver', 'span', 'device', 'transfer'];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} id @returns {HTMLElement} */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Adds a titled section to the page.
 * @param {string} className @param {string} title @param {string} hint @param {Node[]} controls
 * @returns {HTMLElement}
 */
export function addSection(className, title, hint, ...controls) {
  const heading = make('h2', {}, title, make('small', {}, hint));
  const section = make('section', { className }, make('div', { className: 'bar' }, heading, ...controls));
  return byId('drawn').appendChild(section);
}

/** @param {string} placeholder @param {(query: string) => void} onChange @returns {HTMLInputElement} */
export function searchBox(placeholder, onChange) {
  const box = make('input', { type: 'search', placeholder, ariaLabel: placeholder });
  box.oninput = () => onChange(box.value.toLowerCase());
  return box;
}

/** @param {number} ns @param {number} digits @returns {string} */
export function formatTime(ns, digits = 3) {
  const unit = ns < 999.5 ? 0 : ns < 999.5e3 ? 1 : ns < 999.5e6 ? 2 : 3;
  return `${Number((ns / 1000 ** unit).toPrecision(digits))} ${['ns', 'µs', 'ms', 's'][unit]}`;
}

/** @param {number} part @param {number} whole @returns {string} */
export function formatShare(part, whole) {
  return `${((100 * part) / whole).toFixed(1)}%`;
}

/** @param {MouseEvent} event @param {string} title @param {string} detail @returns {void} */
export function showTip(event, title, detail) {
  const tip = byId('tip');
  tip.replaceChildren(make('b', {}, title), detail);
  tip.hidden = false;
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}

/** @returns {void} */
export function hideTip() {
  byId('tip').hidden = true;
}
