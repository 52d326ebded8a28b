// The round times that are written above the tracks.

import { formatTime, make } from '../common.js';

const PIXELS_PER_TICK = 120;

/** @param {HTMLElement} axis @param {import('./viewport.js').Viewport} view @returns {void} */
export function drawAxis(axis, view) {
  const shortest = (view.length * PIXELS_PER_TICK) / Math.max(PIXELS_PER_TICK, axis.clientWidth);
  const power = 10 ** Math.floor(Math.log10(shortest));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= shortest * 0.8) ?? 10);
  // A label that starts later would be cut off.
  const lastPosition = 1 - PIXELS_PER_TICK / 2 / axis.clientWidth;
  axis.replaceChildren();
  for (let tick = Math.ceil(view.start / step); view.position(tick * step) < lastPosition; tick++) {
    const label = axis.appendChild(make('small', {}, tick === 0 ? '0' : formatTime(tick * step, step)));
    label.style.left = `${100 * view.position(tick * step)}%`;
  }
}
