// What keys do on the timeline. WASD also work while the pointer is over it; the rest need its focus.

import { hideTip, isPlainKey } from '../common.js';
import { barBeside, middleOf, nearestBar } from './model.js';

const ZOOM_PER_PRESS = 1.5;
/** The part of the view that one press pans by. */
const PAN_PER_PRESS = 0.15;

/** @param {import('./timeline.js').Timeline} timeline @returns {void} */
export function listenToKeys(timeline) {
  const { model, tracks, view } = timeline;

  /** The time to zoom about: under the pointer, or else the selection's, or else the middle. @returns {number} */
  function anchor() {
    if (timeline.pointerX !== undefined) return tracks.timeAt(timeline.pointerX);
    const time = middleOf(timeline.selected ?? view);
    return time >= view.start && time <= view.end ? time : middleOf(view);
  }

  /** Without a selection, any arrow starts from the middle of the first row. @param {(selected: Bar) => Bar | undefined} next @returns {void} */
  function moveSelection(next) {
    const { selected } = timeline;
    const bar = selected ? next(selected) : nearestBar(model.shownRows()[0], middleOf(view));
    if (bar) timeline.goTo(bar);
  }

  /** @param {Bar} bar @param {number} step @returns {Bar | undefined} */
  function barInNextRow(bar, step) {
    const rows = model.shownRows();
    const row = rows[rows.indexOf(bar.row) + step];
    const seen = { start: Math.max(bar.start, view.start), end: Math.min(bar.end, view.end) };
    return row && nearestBar(row, middleOf(seen));
  }

  /** By position, so that they lie together on any layout. @type {Record<string, () => void>} */
  const moves = {
    KeyW: () => view.zoom(1 / ZOOM_PER_PRESS, anchor(), 'keys'),
    KeyS: () => view.zoom(ZOOM_PER_PRESS, anchor(), 'keys'),
    KeyA: () => view.pan(-PAN_PER_PRESS * view.length, 'keys'),
    KeyD: () => view.pan(PAN_PER_PRESS * view.length, 'keys'),
  };
  /** @type {Record<string, (event: KeyboardEvent) => void>} */
  const commands = {
    arrowleft: () => moveSelection((bar) => barBeside(bar, -1)),
    arrowright: () => moveSelection((bar) => barBeside(bar, 1)),
    arrowup: () => moveSelection((bar) => barInNextRow(bar, -1)),
    arrowdown: () => moveSelection((bar) => barInNextRow(bar, 1)),
    enter: () => timeline.fitSelection(),
    l: () => timeline.followLink(),
    backspace: (event) => view.step(event.shiftKey ? 1 : -1),
    home: () => view.show(view.whole),
    escape: () => timeline.select(undefined),
  };

  addEventListener('keydown', (event) => {
    const hasFocus = event.target === tracks.element;
    const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    const isNear = timeline.section.contains(document.activeElement) || (timeline.pointerX !== undefined && !isTyping);
    const action = (isNear && moves[event.code]) || (hasFocus && commands[event.key.toLowerCase()]);
    if (!action || !isPlainKey(event)) return;
    event.preventDefault();
    hideTip();
    action(event);
  });
}
