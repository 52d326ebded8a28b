// Paints columns of pixels on a canvas, with a name on each bar that has room for one.

import { shorten } from '../flame.js';
import { barTitle } from './describe.js';

export const ROW_HEIGHT = 18;
const LOWEST_COLUMN = 3;
/** A bar of this many pixels stands apart, at its full height. */
const NARROWEST_WHOLE_BAR = 3;
const NARROWEST_NAMED_BAR = 32;
const TEXT_MARGIN = 4;

export class Painter {
  /** Clears `canvas`, and sizes it for the screen. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
  constructor(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.style = getComputedStyle(canvas);
    /** @type {Map<string, string>} */
    this.colours = new Map();
    this.context.font = `11px ${this.style.getPropertyValue('--mono')}`;
    this.context.textBaseline = 'middle';
    this.characterWidth = this.context.measureText('m').width;
  }

  /** @param {string} name That of a variable in the style sheet. @returns {string} */
  colour(name) {
    const colour = this.colours.get(name) ?? this.style.getPropertyValue(`--${name}`);
    this.colours.set(name, colour);
    return colour;
  }

  /** @param {string} colour @param {number} left @param {number} top @param {number} width @param {number} height @returns {void} */
  fill(colour, left, top, width, height) {
    this.context.fillStyle = this.colour(colour);
    this.context.fillRect(left, top, width, height);
  }

  /** @param {(Column | undefined)[]} columns @param {number} top @returns {void} */
  row(columns, top) {
    const height = ROW_HEIGHT - 2;
    for (let left = 0, right = 1; left < columns.length; left = right++) {
      const column = columns[left];
      if (!column) continue;
      while (columns[right]?.bar === column.bar) right++;
      const width = right - left;
      const { bar } = column;
      if (width < (bar.count > 1 ? NARROWEST_NAMED_BAR : NARROWEST_WHOLE_BAR)) {
        const share = Math.max(...columns.slice(left, right).map((it) => it?.share ?? 0));
        const filled = Math.max(LOWEST_COLUMN, Math.min(1, share) * height);
        this.fill(bar.label.colour, left, top + 1 + height - filled, width, filled);
        continue;
      }
      // Half a pixel parts it from the next.
      this.fill(bar.label.colour, left, top + 1, width - 0.5, height);
      if (width >= NARROWEST_NAMED_BAR) this.text(barTitle(bar, true), left, top, width);
    }
  }

  /** @param {string} name @param {number} left @param {number} top @param {number} width @returns {void} */
  text(name, left, top, width) {
    const room = Math.floor((width - 2 * TEXT_MARGIN) / this.characterWidth);
    const short = shorten(name, room);
    this.context.fillStyle = this.colour('ink');
    const text = short.length > room ? `${short.slice(0, room - 1)}…` : short;
    this.context.fillText(text, left + TEXT_MARGIN, top + ROW_HEIGHT / 2 + 0.5, width - 2 * TEXT_MARGIN);
  }
}
