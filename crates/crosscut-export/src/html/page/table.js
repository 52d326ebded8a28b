// A table that sorts and filters. It holds every row and shows a few at a time.

import { addSection, make, searchBox } from './common.js';

const FIRST_ROWS = 10;

/** @param {TableData} data @returns {void} */
export function addTable(data) {
  /** The column of names is -1. @type {number | undefined} */
  let sortedBy;
  let [descending, query, shown] = [true, '', FIRST_ROWS];
  const body = make('tbody');
  const more = make('button', { className: 'more' });
  more.onclick = () => {
    shown *= 5;
    draw();
  };

  /** @param {number} column @returns {void} */
  function sortBy(column) {
    descending = sortedBy === column ? !descending : column >= 0;
    sortedBy = column;
    data.rows.sort((a, b) => {
      const order = column < 0 ? a.name.localeCompare(b.name) : (a.cells[column][0] ?? -1) - (b.cells[column][0] ?? -1);
      return descending ? -order : order;
    });
    headings.forEach((heading, index) => {
      heading.ariaSort = index - 1 === column ? (descending ? 'descending' : 'ascending') : null;
    });
    draw();
  }

  /** @param {TableData['rows'][number]} row @returns {HTMLElement} */
  function line({ name, short, note, cells }) {
    const label = make('td', { title: name }, short ?? name, make('small', {}, note));
    const numbers = cells.map(([, text]) => make('td', {}, text));
    numbers.forEach((cell, column) => {
      if (cells[column][1].endsWith('%')) cell.style.setProperty('--share', cells[column][1]);
    });
    return make('tr', {}, label, ...numbers);
  }

  /** @returns {void} */
  function draw() {
    const rows = data.rows.filter((row) => row.name.toLowerCase().includes(query));
    body.replaceChildren();
    for (const row of rows.slice(0, shown)) body.append(line(row));
    more.hidden = rows.length <= shown;
    more.textContent = `Show more of ${rows.length.toLocaleString('en')}`;
  }

  const headings = ['name', ...data.headings].map((text, index) =>
    make('th', {}, make('button', { onclick: () => sortBy(index - 1) }, text)),
  );
  const filter = searchBox('Filter rows', (text) => {
    query = text;
    draw();
  });
  filter.hidden = data.rows.length <= FIRST_ROWS;
  const table = make('table', {}, make('thead', {}, make('tr', {}, ...headings)), body);
  addSection('table', data.title, '', filter).append(make('div', { className: 'scroll' }, table), more);
  draw();
}
