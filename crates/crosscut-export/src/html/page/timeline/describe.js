// The words for a bar, in its tooltip, on itself, and beneath the timeline.

import { formatCount, formatTime } from '../common.js';

/** @param {Bar} bar @param {boolean} isShort Whether a long name is to lose its arguments. @returns {string} */
export function barTitle({ label, count, isMixed }, isShort) {
  const name = isShort ? (label.short ?? label.name) : label.name;
  if (count === 1) return name;
  return isMixed ? `${name} and others` : `${name} ×${formatCount(count)}`;
}

/**
 * Its length and start, as precise as one pixel or one hundredth of it, whichever is finer.
 * @param {Bar} bar @param {number} pixelNs @returns {string}
 */
export function barTimes({ start, end, count, filled }, pixelNs) {
  const resolution = Math.min(pixelNs, Math.max(1, end - start) / 100);
  const from = formatTime(start, resolution);
  if (count > 1) return `${formatCount(count)} merged events that take ${formatTime(filled)}, from ${from} to ${formatTime(end, resolution)}`;
  return end === start ? `at ${from}` : `${formatTime(end - start, resolution)}, from ${from}`;
}
