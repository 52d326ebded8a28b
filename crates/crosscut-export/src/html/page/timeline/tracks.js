// The tracks: a name and a canvas for each, under the heading of its group, and the marks drawn over them.

import { clamp, make } from '../common.js';
import { columnsOf } from './columns.js';
import { Painter, ROW_HEIGHT } from './paint.js';

/** The line beneath a track that shows when the critical path is on it. */
const UNDERLINE_HEIGHT = 3;
/** How many pixels away a thin bar can be pointed at, where nothing is drawn. */
const REACHES = [0, -1, 1, -2, 2];
const MOST_ARROWS = 200;

/** @param {Track} track @returns {number} */
function trackHeight(track) {
  return track.rows.length * ROW_HEIGHT + (track.pathSteps.length > 0 ? UNDERLINE_HEIGHT : 0);
}

export class Tracks {
  /** @param {import('./model.js').TimelineModel} model @param {import('./viewport.js').Viewport} view @param {() => void} onToggle */
  constructor(model, view, onToggle) {
    this.model = model;
    this.view = view;
    /** @type {Map<Track, { element: HTMLElement, canvas: HTMLCanvasElement }>} */
    this.parts = new Map();
    /** @type {Map<Group, HTMLElement>} */
    this.headings = new Map();
    /** What was painted last. @type {Map<Row, (Column | undefined)[]>} */
    this.columns = new Map();
    this.overlay = make('canvas', { className: 'overlay' });
    this.range = make('div', { className: 'range', hidden: true });
    /** It covers the canvases, and no names. */
    this.area = make('div', { className: 'area' }, this.range, this.overlay);
    this.element = make('div', { className: 'tracks', tabIndex: 0, role: 'application' });
    for (const group of model.groups) {
      if (group.name) this.addHeading(group, onToggle);
      for (const track of group.tracks) this.addTrack(track);
    }
    this.element.append(this.area);
  }

  /** @param {Group} group @param {() => void} onToggle @returns {void} */
  addHeading(group, onToggle) {
    const heading = make('button', { className: 'group', title: group.name }, group.name);
    heading.onclick = () => {
      group.isOpen = !group.isOpen;
      onToggle();
    };
    this.headings.set(group, this.element.appendChild(heading));
  }

  /** @param {Track} track @returns {void} */
  addTrack(track) {
    const lines = track.rows.map((row, index) =>
      make('div', {}, make('span', {}, index === 0 ? track.name : ''), make('small', {}, row.name)),
    );
    const canvas = make('canvas');
    canvas.style.height = `${trackHeight(track)}px`;
    const element = make('div', { className: 'track' }, make('div', { className: 'names', title: track.name }, ...lines), canvas);
    this.parts.set(track, { element: this.element.appendChild(element), canvas });
  }

  /** @returns {number} */
  get width() {
    return this.area.clientWidth;
  }

  /** @param {number} clientX @returns {number} */
  timeAt(clientX) {
    const { left } = this.area.getBoundingClientRect();
    return this.view.start + this.view.length * clamp((clientX - left) / this.width, 0, 1);
  }

  /** What is drawn under the pointer. @param {MouseEvent} event @returns {Column | undefined} */
  columnAt(event) {
    for (const [track, { canvas }] of this.parts) {
      const { left, top, bottom } = canvas.getBoundingClientRect();
      if (event.clientY < top || event.clientY >= bottom) continue;
      const columns = this.columns.get(track.rows[Math.floor((event.clientY - top) / ROW_HEIGHT)]) ?? [];
      const x = Math.floor(event.clientX - left);
      return x < 0 ? undefined : REACHES.map((reach) => columns[x + reach]).find(Boolean);
    }
    return undefined;
  }

  /** The top of a row, from that of all tracks. @param {Row} row @returns {number} */
  rowTop(row) {
    return (this.parts.get(row.track)?.element.offsetTop ?? 0) + row.track.rows.indexOf(row) * ROW_HEIGHT;
  }

  /** Shades a stretch of time on every track, or none. @param {Period | undefined} period @returns {void} */
  shade(period) {
    this.range.hidden = period === undefined;
    if (period === undefined) return;
    const [left, right] = [period.start, period.end].map((time) => 100 * clamp(this.view.position(time), -1, 2));
    this.range.style.cssText = `left:${left}%;width:${right - left}%`;
  }

  /** @returns {void} */
  paint() {
    const { view, width } = this;
    for (const [group, heading] of this.headings) heading.ariaExpanded = String(group.isOpen);
    this.columns.clear();
    for (const [track, { element, canvas }] of this.parts) {
      element.hidden = !this.model.isShown(track);
      if (element.hidden) continue;
      const painter = new Painter(canvas, width, trackHeight(track));
      for (const [index, row] of track.rows.entries()) {
        const columns = columnsOf(row.bars, view, width);
        this.columns.set(row, columns);
        painter.row(columns, index * ROW_HEIGHT);
      }
      for (const [x, column] of columnsOf(track.pathSteps, view, width).entries()) {
        const height = Math.min(1, column?.share ?? 0) * UNDERLINE_HEIGHT;
        if (column) painter.fill('path', x, track.rows.length * ROW_HEIGHT, 1, height);
      }
    }
  }

  /** Outlines a bar and those that it is linked to, with a line from the launch to each command. @param {Bar | undefined} selected @returns {void} */
  paintSelection(selected) {
    const bars = selected ? [selected, ...this.model.linkedTo(selected).slice(0, MOST_ARROWS)] : [];
    const boxes = bars.filter((bar) => this.model.isShown(bar.row.track)).map((bar) => this.box(bar));
    this.overlay.hidden = boxes.length === 0;
    if (boxes.length === 0) return;
    // A canvas as high as all the tracks can be more than a browser allows.
    const top = Math.min(...boxes.map((box) => box.top)) - 1;
    const height = Math.max(...boxes.map((box) => box.top)) + ROW_HEIGHT + 1 - top;
    this.overlay.style.cssText = `top:${top}px;height:${height}px`;
    const painter = new Painter(this.overlay, this.width, height);
    const { context } = painter;
    context.translate(0, -top);
    context.strokeStyle = painter.colour('text');
    context.lineWidth = 1.5;
    for (const box of boxes) {
      context.strokeRect(box.left, box.top + 0.5, Math.max(1, box.right - box.left), ROW_HEIGHT - 1);
      context.beginPath();
      context.moveTo(boxes[0].left, boxes[0].top + ROW_HEIGHT / 2);
      context.lineTo(box.left, box.top + ROW_HEIGHT / 2);
      context.stroke();
    }
  }

  /** @param {Bar} bar @returns {{ left: number, right: number, top: number }} */
  box(bar) {
    const [left, right] = [bar.start, bar.end].map((time) => this.width * clamp(this.view.position(time), -100, 100));
    return { left, right, top: this.rowTop(bar.row) };
  }
}
