// A table that sorts and filters, and whose rows lead to their callers. It shows a few rows at a time.

import { addSection, formatCount, make, searchBox } from './common.js';

const FIRST_ROWS = 10;

/** Whether a row has each word of `query` in its name, its note or its module. @param {TableRow} row @param {string} query @returns {boolean} */
function rowMatches(row, query) {
  const text = [row.name, row.short, row.note, row.origin?.file && row.origin.module].join('\n').toLowerCase();
  return query.split(/\s+/).every((word) => text.includes(word));
}

/** @param {TableRow} row @param {import('./callers.js').CallersDialog} callers @returns {HTMLElement} */
function tableRow({ name, short, note, origin, cells }, callers) {
  const isLinked = origin !== undefined && callers.knows({ name, origin });
  const label = make(isLinked ? 'button' : 'span', { className: 'name', title: name }, short ?? name);
  if (isLinked) label.onclick = () => callers.open({ name, origin });
  const numbers = cells.map(([, text]) => {
    const cell = make('td', {}, text);
    if (text.endsWith('%')) cell.style.setProperty('--share', text);
    return cell;
  });
  return make('tr', {}, make('td', {}, make('div', {}, label, make('small', {}, note))), ...numbers);
}

/** @param {TableData} data @param {import('./callers.js').CallersDialog} callers @returns {void} */
export function addTable(data, callers) {
  /** The column of names is -1. @type {number | undefined} */
  let sortedBy;
  let isDescending = true;
  let query = '';
  let shown = FIRST_ROWS;
  const isPartial = data.allRows > data.rows.length;
  const body = make('tbody');
  const status = make('output');
  const more = make('button', { className: 'more' });
  more.onclick = () => {
    shown *= 5;
    draw();
  };

  /** @param {number} column @returns {void} */
  function sortBy(column) {
    isDescending = sortedBy === column ? !isDescending : column >= 0;
    sortedBy = column;
    data.rows.sort((a, b) => {
      const order = column < 0 ? a.name.localeCompare(b.name) : (a.cells[column][0] ?? -1) - (b.cells[column][0] ?? -1);
      return isDescending ? -order : order;
    });
    headings.forEach((heading, index) => {
      heading.ariaSort = index - 1 === column ? (isDescending ? 'descending' : 'ascending') : null;
    });
    draw();
  }

  /** @returns {void} */
  function draw() {
    const rows = data.rows.filter((row) => rowMatches(row, query));
    body.replaceChildren(...rows.slice(0, shown).map((row) => tableRow(row, callers)));
    const matches = rows.length === 0 ? `No row${isPartial ? ' in this page' : ''} matches “${query}”` : `${formatCount(rows.length)} of ${formatCount(data.rows.length)} rows`;
    status.value = query && matches;
    more.hidden = rows.length <= shown;
    more.textContent = `Show more of ${formatCount(rows.length)}`;
  }

  const headings = ['name', ...data.headings].map((text, index) =>
    make('th', {}, make('button', { onclick: () => sortBy(index - 1) }, text)),
  );
  const filter = searchBox('Filter rows', (text) => {
    query = text;
    draw();
  });
  filter.hidden = data.rows.length < 2;
  const hint = isPartial ? `the first ${formatCount(data.rows.length)} of ${formatCount(data.allRows)} rows; report --json has them all` : '';
  const table = make('table', {}, make('thead', {}, make('tr', {}, ...headings)), body);
  addSection('table', data.title, hint, status, filter).append(make('div', { className: 'scroll' }, table), more);
  draw();
}
