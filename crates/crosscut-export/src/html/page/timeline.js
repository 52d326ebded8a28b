// The overview of threads and queues. Dragging zooms in.

import { addSection, CATEGORIES, formatTime, hideTip, make, showTip } from './common.js';

const LANE_HEIGHT = 16;

/**
 * For each column of pixels: the share of its time that events fill, and the label that fills most.
 * @param {Bar[]} bars @param {number} width @param {number} from @param {number} to
 * @returns {{ filled: number, most: number, label: number }[]}
 */
function fillColumns(bars, width, from, to) {
  const columns = Array.from({ length: width }, () => ({ filled: 0, most: 0, label: 0 }));
  const scale = width / (to - from);
  for (const [start, end, label, , filled] of bars) {
    const [left, right] = [(start - from) * scale, (end - from) * scale];
    // The last column of a wide bar stays empty, to part it from the next.
    const stop = Math.min(width, right - left > 8 ? right - 1 : right);
    for (let x = Math.max(0, Math.floor(left)); x < stop; x++) {
      const share = ((Math.min(right, x + 1) - Math.max(left, x)) * filled) / Math.max(1, end - start);
      columns[x].filled += share;
      if (share > columns[x].most) Object.assign(columns[x], { most: share, label });
    }
  }
  return columns;
}

/**
 * @param {HTMLCanvasElement} canvas @param {Bar[][]} lanes @param {string[]} colours
 * @param {number} from @param {number} to @returns {void}
 */
function paintLanes(canvas, lanes, colours, from, to) {
  const height = LANE_HEIGHT * devicePixelRatio;
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, lanes.length * height];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  for (const [lane, bars] of lanes.entries()) {
    for (const [x, { filled, label }] of fillColumns(bars, canvas.width, from, to).entries()) {
      if (filled === 0) continue;
      context.fillStyle = colours[label];
      context.fillRect(x, (lane + 1) * height, 1, -Math.max(1.5, Math.min(1, filled) * (height - 2)));
    }
  }
}

/** Round times to label between two others. @param {number} from @param {number} to @returns {number[]} */
function ticks(from, to) {
  const power = 10 ** Math.floor(Math.log10((to - from) / 8));
  const step = power * ([1, 2, 5].find((factor) => (to - from) / (factor * power) <= 8) ?? 10);
  const times = Array.from({ length: 9 }, (_, index) => (Math.ceil(from / step) + index) * step);
  return times.filter((time) => time < to - step / 2);
}

/** @param {TimelineData} data @returns {void} */
export function addTimeline(data) {
  let [from, to] = [data.fromNs, data.toNs];
  /** Where a drag began. @type {number | undefined} */
  let anchor;
  const selection = make('div', { className: 'selection', hidden: true });
  const axis = make('div', { className: 'axis' }, selection);
  const grid = make('div', { className: 'tracks' }, make('span'), axis);
  const reset = make('button', { onclick: () => draw(data.fromNs, data.toNs) }, 'Zoom out');
  /** @type {(time: number) => string} */
  const position = (time) => `${(100 * (time - from)) / (to - from)}%`;
  /** @type {(event: MouseEvent) => number} */
  const timeAt = (event) => {
    const { left, width } = axis.getBoundingClientRect();
    return from + (to - from) * Math.min(1, Math.max(0, (event.clientX - left) / width));
  };

  /** @param {MouseEvent} event @param {Bar[][]} lanes @returns {void} */
  function hover(event, lanes) {
    const [time, slack] = [timeAt(event), (to - from) / axis.clientWidth];
    const bars = lanes[Math.floor(event.offsetY / LANE_HEIGHT)] ?? [];
    const bar = bars.find(([start, end]) => start - slack <= time && time <= end + slack);
    if (!bar) return hideTip();
    const [start, , label, count, filled] = bar;
    const times = count > 1 ? `${count.toLocaleString('en')} times, together ` : '';
    showTip(event, data.labels[label][0], `${times}${formatTime(filled)}, from ${formatTime(start, 6)}`);
  }

  const canvases = data.tracks.map(([name, lanes]) => {
    const canvas = make('canvas', { onmousemove: (event) => hover(event, lanes), onmouseleave: hideTip });
    canvas.style.height = `${lanes.length * LANE_HEIGHT}px`;
    grid.append(make('span', { title: name }, name), canvas);
    return canvas;
  });

  /** @param {number} start @param {number} end @returns {void} */
  function draw(start, end) {
    [from, to] = [start, Math.max(end, start + 100)];
    reset.hidden = from === data.fromNs && end === data.toNs;
    const style = getComputedStyle(grid);
    const palette = CATEGORIES.map((category) => style.getPropertyValue(`--${category}`));
    const colours = data.labels.map(([, category]) => palette[category]);
    for (const [track, [, lanes]] of data.tracks.entries()) paintLanes(canvases[track], lanes, colours, from, to);
    axis.replaceChildren(selection);
    for (const time of ticks(from, to)) {
      axis.appendChild(make('small', {}, formatTime(time, 10))).style.left = position(time);
    }
  }

  grid.onmousedown = (event) => {
    anchor = timeAt(event);
  };
  grid.onmousemove = (event) => {
    if (anchor === undefined) return;
    const [start, end] = [anchor, timeAt(event)].sort((a, b) => a - b);
    selection.hidden = false;
    selection.style.cssText = `left:${position(start)};width:${position(from + end - start)};height:${grid.clientHeight}px`;
  };
  addEventListener('mouseup', (event) => {
    const [start, end] = [anchor ?? timeAt(event), timeAt(event)].sort((a, b) => a - b);
    [anchor, selection.hidden] = [undefined, true];
    if (end - start > (to - from) / 300) draw(start, end);
  });
  addEventListener('resize', () => draw(from, to));
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => draw(from, to));

  addSection('timeline', 'Timeline', `drag to zoom${data.hint && '; '}${data.hint}`, reset).append(grid);
  draw(from, to);
}
