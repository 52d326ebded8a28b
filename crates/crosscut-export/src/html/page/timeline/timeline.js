// The timeline's section: it joins the view, the tracks and the selection, and redraws them.

import { addSection, byId, make } from '../common.js';
import { drawAxis } from './axis.js';
import { barTimes, barTitle } from './describe.js';
import { listenToKeys } from './keyboard.js';
import { middleOf, nearestBar, TimelineModel } from './model.js';
import { listenToMouse } from './mouse.js';
import { Overview } from './overview.js';
import { ROW_HEIGHT } from './paint.js';
import { Tracks } from './tracks.js';
import { Viewport } from './viewport.js';

const TIMELINE_HELP =
  'Wheel or W/S zooms, dragging or A/D pans, and Shift-drag picks a part. Click a bar or use the arrow keys to ' +
  'select it; Enter then zooms to it, and L follows its link. Backspace goes back.';
/** A finding's example is shown with this many times its length on either side, for its neighbours. */
const EXAMPLE_MARGIN = 3;

export class Timeline {
  /** @param {TimelineData} data */
  constructor(data) {
    this.model = new TimelineModel(data);
    this.view = new Viewport({ start: data.fromNs, end: data.toNs }, () => this.draw());
    this.tracks = new Tracks(this.model, this.view, () => this.draw());
    this.tracks.element.ariaLabel = `Timeline. ${TIMELINE_HELP}`;
    this.overview = new Overview(this.model, this.view);
    /** @type {Bar | undefined} */
    this.selected = undefined;
    /** The finding's example that is shaded. @type {Period | undefined} */
    this.example = undefined;
    /** Where the pointer is, while it is over the tracks. @type {number | undefined} */
    this.pointerX = undefined;

    this.back = make('button', { onclick: () => this.view.step(-1) }, 'Back');
    this.forward = make('button', { onclick: () => this.view.step(1) }, 'Forward');
    this.reset = make('button', { onclick: () => this.view.show(this.view.whole) }, 'Zoom out');
    this.axis = make('div', { className: 'axis' });
    this.ruler = make('div', { className: 'ruler' }, make('small', {}, this.overview.title), this.overview.element, make('span'), this.axis);
    this.status = make('p', { className: 'status', role: 'status' });
    this.section = addSection('timeline', 'Timeline', data.hints.join('; '), this.back, this.forward, this.reset);
    this.section.append(this.ruler, this.tracks.element, this.status);

    listenToMouse(this);
    listenToKeys(this);
    addEventListener('resize', () => this.drawAll());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.drawAll());
    this.select(undefined);
    this.drawAll();
  }

  /** The time that one pixel stands for. @returns {number} */
  get pixelNs() {
    return this.view.length / this.tracks.width;
  }

  /** @returns {void} */
  drawAll() {
    this.overview.paint();
    this.draw();
  }

  /** @returns {void} */
  draw() {
    this.back.disabled = !this.view.canStep(-1);
    this.forward.disabled = !this.view.canStep(1);
    this.reset.disabled = this.view.isWhole;
    this.overview.moveFrame();
    drawAxis(this.axis, this.view);
    this.tracks.paint();
    this.tracks.paintSelection(this.selected);
    this.tracks.shade(this.example);
  }

  /** @param {Bar | undefined} bar @returns {void} */
  select(bar) {
    this.selected = bar;
    this.tracks.paintSelection(bar);
    if (bar === undefined) {
      this.example = undefined;
      this.tracks.shade(undefined);
      this.status.replaceChildren(TIMELINE_HELP);
      return;
    }
    const facts = [barTimes(bar, this.pixelNs), bar.label.note].filter(Boolean).join('; ');
    this.status.replaceChildren(make('b', { title: bar.label.name }, barTitle(bar, true)), ` ${facts} `);
    const linked = this.model.linkedTo(bar);
    if (linked.length === 0) return;
    const commands = linked.length > 1 ? `Go to its ${linked.length} commands` : 'Go to its command';
    this.status.append(make('button', { onclick: () => this.followLink() }, bar.row.track.kind === 'device' ? 'Go to its launch' : commands));
  }

  /** Selects a bar, and brings it into view. @param {Bar} bar @returns {void} */
  goTo(bar) {
    this.view.reveal(bar, 'keys');
    this.open(bar.row.track);
    this.select(bar);
    this.scrollTo(bar.row);
  }

  /** @param {Track} track @returns {void} */
  open(track) {
    if (this.model.isShown(track)) return;
    track.group.isOpen = true;
    this.draw();
  }

  /** Scrolls the page until nothing that sticks to its edges hides a row. @param {Row} row @returns {void} */
  scrollTo(row) {
    const top = this.tracks.element.getBoundingClientRect().top + this.tracks.rowTop(row);
    const highest = byId('top-bar').offsetHeight + this.ruler.offsetHeight + ROW_HEIGHT;
    const lowest = innerHeight - this.status.offsetHeight - 2 * ROW_HEIGHT;
    scrollBy(0, Math.min(0, top - highest) + Math.max(0, top - lowest));
  }

  /** @returns {void} */
  fitSelection() {
    if (this.selected) this.view.fit(this.selected, 0.25);
  }

  /** Goes from a launch to its first command, or back, with both in view. @returns {void} */
  followLink() {
    const { selected, view } = this;
    const [other] = selected ? this.model.linkedTo(selected) : [];
    if (selected === undefined || other === undefined) return;
    const starts = { start: Math.min(selected.start, other.start), end: Math.max(selected.start, other.start) };
    if (starts.start < view.start || starts.end > view.end) view.fit(starts, 0.25);
    this.open(other.row.track);
    this.select(other);
    this.scrollTo(other.row);
    this.tracks.element.focus({ preventScroll: true });
  }

  /** Zooms to a finding's example, shades it, and selects the bar that is most like it. @param {Spot} spot @returns {void} */
  showSpot(spot) {
    const period = { start: spot.startNs, end: spot.endNs };
    this.example = period;
    this.section.scrollIntoView();
    this.view.fit(period, EXAMPLE_MARGIN);
    this.draw();
    this.tracks.element.focus({ preventScroll: true });
    const track = this.model.tracks.get(spot.track);
    if (track === undefined) return;
    /** @type {(bar: Bar) => number} */
    const distance = (bar) => Math.abs(bar.start - period.start) + Math.abs(bar.end - period.end);
    const [closest] = track.rows.map((row) => nearestBar(row, middleOf(period))).sort((a, b) => distance(a) - distance(b));
    this.open(track);
    this.select(closest);
    this.scrollTo(closest.row);
  }
}
