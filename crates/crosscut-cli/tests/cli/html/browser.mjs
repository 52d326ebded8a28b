// Opens a page from its file in headless Chromium, plays a script on it, and prints what that returns.
//
// Its arguments are the folder that holds `playwright-core`, the page, and the script: the body of an
// async function, which gets the helpers below by name.

import { createRequire } from 'node:module';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [tools, file, script] = process.argv.slice(2);
const { chromium } = createRequire(join(tools, 'package.json'))('playwright-core');
const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium')).find(existsSync);
const browser = await chromium.launch({ executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND'] });
const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
page.setDefaultTimeout(180_000);
const errors = [];
page.on('pageerror', (error) => errors.push(error.stack));
page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
page.on('request', (request) => request.isNavigationRequest() || errors.push(`it loads ${request.url()}`));

const texts = (selector) => page.locator(selector).allTextContents();
const text = async (selector) => (await page.locator(selector).first().textContent()).trim();

const helpers = {
  page,
  texts,
  text,
  /** The words beneath the timeline. */
  selection: () => text('.timeline .status'),
  /** The part of the run that is in view, as its start and length in percent. */
  inView: () => page.locator('.in-view').evaluate(({ style }) => [style.left, style.width].map(Number.parseFloat)),
  /** The box of the canvas of the first track whose name starts so, once that is on the screen. */
  async track(name) {
    const canvas = page.locator(`.track:has(.names[title^="${name}"]) canvas`).first();
    await canvas.evaluate((element) => element.scrollIntoView({ block: 'center' }));
    return canvas.boundingBox();
  },
  async drag(from, to, y) {
    await page.mouse.move(from, y);
    await page.mouse.down();
    await page.mouse.move(to, y, { steps: 3 });
    await page.mouse.up();
  },
  async press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  },
};

try {
  await page.goto(pathToFileURL(file).href);
  // The menu is the last thing that the page makes.
  await Promise.race([page.waitForSelector('nav select'), page.waitForEvent('pageerror')]);
  const AsyncFunction = (async () => {}).constructor;
  const answer = errors.length > 0 ? null : await new AsyncFunction(...Object.keys(helpers), script)(...Object.values(helpers));
  console.log(JSON.stringify({ errors, answer }));
} finally {
  await browser.close();
}
