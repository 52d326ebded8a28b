// Draws everything that the page's data holds.

import { byId } from './common.js';
import { addFlame } from './flame.js';
import { addTable } from './table.js';
import { addTimeline } from './timeline.js';

/** @type {PageData} */
const page = JSON.parse(byId('data').textContent ?? '');
if (page.timeline.tracks.length > 0) addTimeline(page.timeline);
page.flames.forEach(addFlame);
page.tables.forEach(addTable);
