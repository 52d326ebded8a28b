// Draws everything that the page's data holds.

import { CallersDialog } from './callers.js';
import { byId } from './common.js';
import { FlameGraph } from './flame.js';
import { addNavigation } from './navigation.js';
import { addTable } from './table.js';
import { unpackTimeline } from './timeline/model.js';
import { Timeline } from './timeline/timeline.js';

/** @type {PageData} */
const page = JSON.parse(byId('data').textContent ?? '');
const callersDialog = new CallersDialog(page.flames);
for (const flame of page.flames) new FlameGraph(flame, callersDialog);
for (const table of page.tables) addTable(table, callersDialog);

// Unpacking cannot be done at once, so the timeline comes last and then moves to the front.
const timelineData = await unpackTimeline(byId('timeline-data').textContent ?? '');
if (timelineData.groups.length > 0) {
  const timeline = new Timeline(timelineData);
  byId('drawn').prepend(timeline.section);
  for (const [index, button] of document.querySelectorAll('.finding button').entries()) {
    const spot = timelineData.examples[index];
    if (!spot) continue;
    button.removeAttribute('hidden');
    button.addEventListener('click', () => timeline.showSpot(spot));
  }
}
addNavigation();
