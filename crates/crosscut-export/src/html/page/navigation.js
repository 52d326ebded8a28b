// The links at the top of the page: one for each graph, and a menu of every section.

import { byId, make } from './common.js';

/** Call this once the page has all its sections. @returns {void} */
export function addNavigation() {
  const bar = byId('top-bar');
  const navigation = /** @type {HTMLElement} */ (bar.querySelector('nav'));
  const menu = make('select', { ariaLabel: 'Go to a section' }, make('option', { value: '' }, 'Go to…'));
  const linked = new Set();
  for (const section of document.querySelectorAll('section')) {
    const title = section.dataset.link;
    if (title === undefined || linked.has(title)) continue;
    linked.add(title);
    section.id = title.toLowerCase().replace(/\W+/g, '-');
    menu.append(make('option', { value: section.id }, title));
    if (!section.classList.contains('table')) navigation.append(make('a', { href: `#${section.id}` }, title));
  }
  menu.onchange = () => document.getElementById(menu.value)?.scrollIntoView();
  // So that the same section can be chosen again.
  menu.onblur = () => {
    menu.value = '';
  };
  navigation.append(menu);

  // The key wraps in a narrow window, and what sticks beneath the bar must know its height.
  new ResizeObserver(() => document.body.style.setProperty('--top-bar', `${bar.offsetHeight}px`)).observe(bar);
  // The browser looked for the address's section before it was there.
  if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
}
