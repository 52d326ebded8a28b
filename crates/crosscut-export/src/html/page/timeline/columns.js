// Decides what each column of a row's pixels shows.
//
// Many bars can share a pixel. It is then drawn as the label that fills most of its time, and as high
// as all of them fill it. Painting and pointing both read this one result, so a tooltip always names
// what is drawn.

import { firstEndingAfter } from './model.js';

/** The part of a bar's time between two others that its events fill. @param {Bar} bar @param {number} from @param {number} to @returns {number} */
function filledBetween(bar, from, to) {
  const overlap = Math.min(bar.end, to) - Math.max(bar.start, from);
  return overlap <= 0 ? 0 : (overlap * bar.filled) / (bar.end - bar.start);
}

/** @param {Bar[]} bars Those that reach into it. @param {number} from @param {number} to @returns {Column} */
function summarise(bars, from, to) {
  if (bars.length === 1) return { bar: bars[0], bars: 1, share: filledBetween(bars[0], from, to) / (to - from) };
  /** Each name's time, and its longest bar. @type {Map<string, { total: number, longest: number, bar: Bar }>} */
  const byName = new Map();
  let leader = { total: -1, longest: 0, bar: bars[0] };
  let filled = 0;
  for (const bar of bars) {
    const time = filledBetween(bar, from, to);
    const entry = byName.get(bar.label.name) ?? { total: 0, longest: time, bar };
    byName.set(bar.label.name, entry);
    entry.total += time;
    if (time > entry.longest) {
      entry.longest = time;
      entry.bar = bar;
    }
    if (entry.total > leader.total) leader = entry;
    filled += time;
  }
  return { bar: leader.bar, bars: bars.length, share: filled / (to - from) };
}

/** @param {Bar[]} bars @param {Period} period @param {number} width @returns {(Column | undefined)[]} */
export function columnsOf(bars, { start, end }, width) {
  const columns = [];
  const step = (end - start) / width;
  let first = firstEndingAfter(bars, start);
  for (let x = 0; x < width; x++) {
    const from = start + x * step;
    const to = start + (x + 1) * step;
    // A bar without length belongs to the column in which it starts.
    while (first < bars.length && bars[first].end <= from && bars[first].start < from) first++;
    let last = first;
    while (last < bars.length && bars[last].start < to) last++;
    columns.push(last > first ? summarise(bars.slice(first, last), from, to) : undefined);
  }
  return columns;
}
