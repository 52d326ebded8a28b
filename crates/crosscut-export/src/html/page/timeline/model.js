// The timeline's bars, and how to find one by time or by its link.

/** Groups start open until this many rows are. */
const OPEN_ROWS = 48;

/** @param {string} base64 Gzipped JSON. @returns {Promise<TimelineData>} */
export function unpackTimeline(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

/** The place of the first bar that ends at `time` or later. @param {Bar[]} bars @param {number} time @returns {number} */
export function firstEndingAfter(bars, time) {
  let low = 0;
  let high = bars.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (bars[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Period} period @returns {number} */
export function middleOf({ start, end }) {
  return (start + end) / 2;
}

/** The bar that covers `time`, or else comes closest. @param {Row} row @param {number} time @returns {Bar} */
export function nearestBar({ bars }, time) {
  const place = Math.min(firstEndingAfter(bars, time), bars.length - 1);
  const before = bars[place - 1];
  return before && time - before.end < bars[place].start - time ? before : bars[place];
}

/** The bar `step` places along the same row. @param {Bar} bar @param {number} step @returns {Bar | undefined} */
export function barBeside(bar, step) {
  const { bars } = bar.row;
  return bars[bars.indexOf(bar, firstEndingAfter(bars, bar.end)) + step];
}

export class TimelineModel {
  /** @param {TimelineData} data */
  constructor(data) {
    /** A launch and its commands, by their link. @type {Map<number, Bar[]>} */
    this.links = new Map();
    /** @type {Group[]} */
    this.groups = [];
    let rowsSoFar = 0;
    for (const { name, isPool, tracks } of data.groups) {
      /** @type {Group} */
      const group = { name, isOpen: !isPool && rowsSoFar < OPEN_ROWS, tracks: [] };
      for (const { rows, ...rest } of tracks) {
        /** @type {Track} */
        const track = { ...rest, rows: [], pathSteps: [], group };
        track.rows = rows.map((row) => this.decodeRow(track, row.name, row.bars, data.labels));
        group.tracks.push(track);
        if (group.isOpen) rowsSoFar += rows.length;
      }
      this.groups.push(group);
    }
    this.tracks = new Map(this.groups.flatMap((group) => group.tracks).map((track) => [track.id, track]));
    for (const step of this.tracks.get('path')?.rows[0].bars ?? []) {
      this.tracks.get(step.label.track ?? '')?.pathSteps.push(step);
    }
  }

  /** @param {Track} track @param {string} name @param {EncodedBar[]} encoded @param {BarLabel[]} labels @returns {Row} */
  decodeRow(track, name, encoded, labels) {
    /** @type {Row} */
    const row = { name, bars: [], track };
    let start = 0;
    for (const [sinceLast, length, label, link, count = 1, filled = length, isMixed = 0] of encoded) {
      start += sinceLast;
      const bar = { start, end: start + length, label: labels[label], link, count, filled, isMixed: isMixed === 1, row };
      row.bars.push(bar);
      if (link === 0) continue;
      if (!this.links.has(link)) this.links.set(link, []);
      this.links.get(link)?.push(bar);
    }
    return row;
  }

  /** A launch's commands, or a command's launch. @param {Bar} bar @returns {Bar[]} */
  linkedTo(bar) {
    return (this.links.get(bar.link) ?? []).filter((other) => other.row.track.kind !== bar.row.track.kind);
  }

  /** A group that is closed still shows its first queue. @param {Track} track @returns {boolean} */
  isShown(track) {
    return track.group.isOpen || (track.kind === 'device' && track === track.group.tracks[0]);
  }

  /** From top to bottom. @returns {Row[]} */
  shownRows() {
    return [...this.tracks.values()].filter((track) => this.isShown(track)).flatMap((track) => track.rows);
  }
}
