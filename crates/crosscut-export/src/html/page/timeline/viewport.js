// The stretch of time in view, with a history to step through.

import { clamp } from '../common.js';

const SHORTEST_VIEW_NS = 50;
/** Turns of the wheel, or presses of a key, that follow within this are one step of the history. */
const GESTURE_GAP_MS = 600;

export class Viewport {
  /** @param {Period} whole @param {() => void} onChange */
  constructor(whole, onChange) {
    this.whole = { start: whole.start, end: Math.max(whole.end, whole.start + SHORTEST_VIEW_NS) };
    this.onChange = onChange;
    /** @type {Period[]} */
    this.history = [this.whole];
    this.place = 0;
    /** What made the last change, and when. */
    this.gesture = { id: /** @type {unknown} */ (undefined), atMs: 0 };
  }

  get start() {
    return this.history[this.place].start;
  }

  get end() {
    return this.history[this.place].end;
  }

  get length() {
    return this.end - this.start;
  }

  get isWhole() {
    return this.start === this.whole.start && this.end === this.whole.end;
  }

  /**
   * Shows `period`, or the nearest one that lies within the run.
   * @param {Period} period
   * @param {unknown} [gesture] Changes by one gesture are one step of the history. A string, such as
   *   `wheel`, ends with a pause; an object lasts for as long as it is given.
   * @returns {void}
   */
  show(period, gesture) {
    const { whole } = this;
    const length = clamp(period.end - period.start, SHORTEST_VIEW_NS, whole.end - whole.start);
    const start = clamp((period.start + period.end - length) / 2, whole.start, whole.end - length);
    if (start === this.start && start + length === this.end) return;

    const hasPaused = typeof gesture === 'string' && performance.now() - this.gesture.atMs > GESTURE_GAP_MS;
    const goesOn = gesture !== undefined && gesture === this.gesture.id && !hasPaused;
    if (!goesOn) this.place += 1;
    this.history.length = this.place;
    this.history.push({ start, end: start + length });
    this.gesture = { id: gesture, atMs: performance.now() };
    this.onChange();
  }

  /** Keeps `anchor` where it is. A factor below 1 zooms in. @param {number} factor @param {number} anchor @param {unknown} [gesture] @returns {void} */
  zoom(factor, anchor, gesture) {
    const scale = Math.max(factor, SHORTEST_VIEW_NS / this.length);
    this.show({ start: anchor - (anchor - this.start) * scale, end: anchor + (this.end - anchor) * scale }, gesture);
  }

  /** @param {number} ns @param {unknown} [gesture] @returns {void} */
  pan(ns, gesture) {
    this.show({ start: this.start + ns, end: this.end + ns }, gesture);
  }

  /** Shows `period` with `margin` times its length on either side. @param {Period} period @param {number} margin @returns {void} */
  fit({ start, end }, margin) {
    const room = (end - start) * margin;
    this.show({ start: start - room, end: end + room });
  }

  /** Pans only if `period` is not in view. @param {Period} period @param {unknown} [gesture] @returns {void} */
  reveal({ start, end }, gesture) {
    const fits = end - start <= this.length;
    const isInView = fits ? start >= this.start && end <= this.end : start < this.end && end > this.start;
    if (!isInView) this.pan((fits ? (start + end) / 2 : start) - (this.start + this.end) / 2, gesture);
  }

  /** @param {number} step Back is -1, and forward 1. @returns {boolean} */
  canStep(step) {
    return this.history[this.place + step] !== undefined;
  }

  /** @param {number} step @returns {void} */
  step(step) {
    if (!this.canStep(step)) return;
    this.place += step;
    this.gesture.id = undefined;
    this.onChange();
  }

  /** Where `time` lies, from 0 at the left edge to 1 at the right. @param {number} time @returns {number} */
  position(time) {
    return (time - this.start) / this.length;
  }
}
