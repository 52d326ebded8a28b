// A strip with the whole run, which shows and moves the part that is in view.

import { clamp, make } from '../common.js';
import { columnsOf } from './columns.js';
import { followDrag } from './mouse.js';
import { Painter } from './paint.js';

const OVERVIEW_HEIGHT = 30;
/** The frame around the part in view can be grabbed from this many pixels away. */
const GRAB_MARGIN = 4;

/**
 * What the strip draws: the first kind of activity that the trace measured.
 * @param {Track[]} tracks @returns {{rows: Row[], title: string, colour: string}}
 */
function subjectOf(tracks) {
  const devices = tracks.filter((track) => track.kind === 'device' && (track.id !== 'layers' || tracks.length === 1));
  const firstRowsNamed = (/** @type {string} */ name) => tracks.flatMap((track) => track.rows.find((row) => row.name === name) ?? []);
  const subjects = [
    { rows: devices.map((track) => track.rows[0]), title: 'Whole run: queues busy', colour: 'kernel' },
    { rows: firstRowsNamed('code'), title: 'Whole run: threads busy', colour: 'program' },
    { rows: firstRowsNamed('spans'), title: 'Whole run: spans open', colour: 'span' },
  ];
  return subjects.find(({ rows }) => rows.length > 0) ?? { rows: [], title: 'Whole run', colour: 'other' };
}

export class Overview {
  /** @param {import('./model.js').TimelineModel} model @param {import('./viewport.js').Viewport} view */
  constructor(model, view) {
    this.view = view;
    const { rows, title, colour } = subjectOf([...model.tracks.values()]);
    this.rows = rows;
    this.title = title;
    this.colour = colour;
    this.canvas = make('canvas');
    this.frame = make('div', { className: 'in-view' });
    this.element = make('div', { className: 'overview' }, this.canvas, this.frame);
    this.element.onpointerdown = (event) => this.grab(event);
  }

  /** @param {PointerEvent} event @returns {number} */
  timeAt(event) {
    const { left, width } = this.element.getBoundingClientRect();
    const { start, end } = this.view.whole;
    return start + (end - start) * clamp((event.clientX - left) / width, 0, 1);
  }

  /** Dragging the frame pans, dragging elsewhere picks a new part, and a click goes there. @param {PointerEvent} down @returns {void} */
  grab(down) {
    const { view } = this;
    const { left, right } = this.frame.getBoundingClientRect();
    const isOnFrame = !view.isWhole && down.clientX >= left - GRAB_MARGIN && down.clientX <= right + GRAB_MARGIN;
    const anchor = this.timeAt(down);
    const offset = anchor - view.start;
    followDrag(this.element, down, {
      move: (event) => {
        const time = this.timeAt(event);
        if (isOnFrame) view.pan(time - offset - view.start, down);
        else view.show({ start: Math.min(anchor, time), end: Math.max(anchor, time) }, down);
      },
      click: () => view.pan(anchor - (view.start + view.end) / 2),
    });
  }

  /** Each column is as high as the rows together are busy. @returns {void} */
  paint() {
    const width = this.element.clientWidth;
    const shares = new Array(width).fill(0);
    for (const row of this.rows) {
      for (const [x, column] of columnsOf(row.bars, this.view.whole, width).entries()) shares[x] += column?.share ?? 0;
    }
    const highest = Math.max(1, ...shares);
    const painter = new Painter(this.canvas, width, OVERVIEW_HEIGHT);
    for (const [x, share] of shares.entries()) {
      const height = share > 0 ? Math.max(1, (share / highest) * OVERVIEW_HEIGHT) : 0;
      painter.fill(this.colour, x, OVERVIEW_HEIGHT - height, 1, height);
    }
  }

  /** @returns {void} */
  moveFrame() {
    const { whole, start, length } = this.view;
    const all = whole.end - whole.start;
    this.frame.style.cssText = `left:${(100 * (start - whole.start)) / all}%;width:${(100 * length) / all}%`;
  }
}
