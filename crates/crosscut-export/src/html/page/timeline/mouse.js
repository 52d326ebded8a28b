// What the mouse does on the tracks: pointing, clicking, dragging and the wheel.

import { formatCount, hideTip, showTip } from '../common.js';
import { barTimes, barTitle } from './describe.js';

/** A press that moves less than this many pixels is a click. */
const LEAST_DRAG = 4;
/** Turning the wheel by this many pixels doubles or halves the time in view. */
const WHEEL_PER_DOUBLING = 200;
/** Some browsers count the wheel's turns in lines. */
const PIXELS_PER_LINE = 33;

/**
 * Follows a press of the main button until it is released.
 * @param {HTMLElement} element @param {PointerEvent} down
 * @param {{ move: (event: PointerEvent) => void, click: () => void, drop?: () => void }} handlers
 * @returns {void}
 */
export function followDrag(element, down, { move, click, drop }) {
  if (down.button !== 0) return;
  let isDragging = false;
  const listening = new AbortController();
  const options = { signal: listening.signal };
  element.setPointerCapture(down.pointerId);
  element.addEventListener('pointermove', (event) => {
    isDragging ||= Math.abs(event.clientX - down.clientX) >= LEAST_DRAG;
    if (isDragging) move(event);
  }, options);
  element.addEventListener('pointerup', () => (isDragging ? drop?.() : click()), options);
  element.addEventListener('lostpointercapture', () => listening.abort(), options);
}

/** @param {import('./timeline.js').Timeline} timeline @returns {void} */
export function listenToMouse(timeline) {
  const { tracks, view } = timeline;
  const { area } = tracks;

  /** @param {MouseEvent} event @returns {void} */
  function point(event) {
    timeline.pointerX = event.clientX;
    const column = event.buttons === 0 ? tracks.columnAt(event) : undefined;
    if (column === undefined) {
      hideTip();
      return;
    }
    const { bar, bars } = column;
    const crowd = bars > 1 ? `It leads ${formatCount(bars)} bars in this pixel; zoom in to part them.` : '';
    showTip(event, barTitle(bar, true), barTimes(bar, timeline.pixelNs), bar.label.note, crowd);
  }

  /** Dragging pans. With Shift, or with nowhere to pan to, it picks a part to zoom to. @param {PointerEvent} down @returns {void} */
  function grab(down) {
    const picks = down.shiftKey || view.isWhole;
    const anchor = tracks.timeAt(down.clientX);
    const startAtPress = view.start;
    let picked = { start: anchor, end: anchor };
    followDrag(area, down, {
      move: (event) => {
        const time = tracks.timeAt(event.clientX);
        picked = { start: Math.min(anchor, time), end: Math.max(anchor, time) };
        if (picks) tracks.shade(picked);
        else view.pan(startAtPress + (down.clientX - event.clientX) * timeline.pixelNs - view.start, down);
      },
      drop: () => {
        if (!picks) return;
        view.show(picked);
        timeline.draw();
      },
      click: () => timeline.select(tracks.columnAt(down)?.bar),
    });
  }

  /** @param {WheelEvent} event @returns {void} */
  function turn(event) {
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // With nothing left to zoom out of, the wheel scrolls the page on.
    if (view.isWhole && !isSideways && event.deltaY > 0 && !event.ctrlKey) return;
    event.preventDefault();
    hideTip();
    if (isSideways) view.pan((event.deltaX || event.deltaY) * scale * timeline.pixelNs, 'wheel');
    else view.zoom(2 ** ((event.deltaY * scale) / WHEEL_PER_DOUBLING), tracks.timeAt(event.clientX), 'wheel');
  }

  area.onmousemove = point;
  area.onmouseleave = () => {
    timeline.pointerX = undefined;
    hideTip();
  };
  area.onpointerdown = grab;
  area.ondblclick = () => timeline.fitSelection();
  area.addEventListener('wheel', turn, { passive: false });
}
