// What the page's parts share. Text from the trace only ever becomes text nodes.

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];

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

/** @param {number} value @param {number} least @param {number} most @returns {number} */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * Adds a titled section to the page.
 * @param {string} className @param {string} title @param {string} hint @param {Node[]} controls
 * @returns {HTMLElement}
 */
export function addSection(className, title, hint, ...controls) {
  const heading = make('h2', {}, title, make('small', {}, hint));
  const section = make('section', { className }, make('div', { className: 'bar' }, heading, ...controls));
  section.dataset.link = title;
  return byId('drawn').appendChild(section);
}

/**
 * @param {string} placeholder
 * @param {(query: string) => void} onChange It is given the text in lower case, without spaces around it.
 * @returns {HTMLInputElement}
 */
export function searchBox(placeholder, onChange) {
  const box = make('input', { type: 'search', placeholder, ariaLabel: placeholder });
  box.oninput = () => onChange(box.value.trim().toLowerCase());
  return box;
}

/** Whether a key is pressed without Ctrl, Alt or Meta, which are the browser's. @param {KeyboardEvent} event @returns {boolean} */
export function isPlainKey(event) {
  return !(event.ctrlKey || event.altKey || event.metaKey);
}

/**
 * A time, with the digits that tell it from another which is `resolution` away. Without that, it has three.
 * @param {number} ns @param {number} resolution @returns {string}
 */
export function formatTime(ns, resolution = 10 ** Math.floor(Math.log10(ns * 1.0005) - 2)) {
  const unit = [999.5, 999.5e3, 999.5e6].filter((limit) => ns >= limit).length;
  const decimals = clamp(Math.ceil(3 * unit - Math.log10(resolution) - 1e-9), 0, 3 * unit);
  return `${(ns / 1000 ** unit).toFixed(decimals)} ${TIME_UNITS[unit]}`;
}

/** @param {number} number @returns {string} */
export function formatCount(number) {
  return number.toLocaleString('en');
}

/** @param {number} part @param {number} whole @returns {string} */
export function formatShare(part, whole) {
  return `${((100 * part) / whole).toFixed(1)}%`;
}

/** @param {MouseEvent} event @param {string} title @param {string[]} lines @returns {void} */
export function showTip(event, title, ...lines) {
  const tip = byId('tip');
  tip.replaceChildren(make('b', {}, title), ...lines.filter(Boolean).map((line) => make('div', {}, line)));
  tip.hidden = false;
  tip.style.left = '0';
  tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 20)}px`;
  const isLow = event.clientY + 16 + tip.offsetHeight > innerHeight;
  tip.style.top = `${isLow ? event.clientY - 12 - tip.offsetHeight : event.clientY + 16}px`;
}

/** @returns {void} */
export function hideTip() {
  byId('tip').hidden = true;
}
