// Draws everything that the page's data holds.

/** @type {PageData} */
const page = JSON.parse(byId('data').textContent ?? '');
if (page.timeline.tracks.length > 0) addTimeline(page.timeline);
page.flames.forEach(addFlame);
page.tables.forEach(addTable);
