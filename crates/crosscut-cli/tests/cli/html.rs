//! `crosscut report --html`, opened from its file in headless Chromium and used by mouse and keyboard.

mod flame;
mod tables;
mod timeline;

use std::{fs, io, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use crosscut_testkit::{
    script::{MS, Script, US},
    tool,
};
use crosscut_trace::{Id, Label, Span, Trace};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::{
    scripted::{HOSTILE, holding, hostile, parse, pipeline},
    support::{Sandbox, stdout_of},
};

/// All the text of the page that `options` give, with its compressed timeline unpacked.
pub(crate) fn page_text(sandbox: &Sandbox, options: &[&str]) -> String {
    let page = sandbox.stdout(&[&["report", "--html", "-"], options].concat());
    let (before, rest) = page.split_once(r#"id="timeline-data" type="text/plain">"#).unwrap();
    let (packed, after) = rest.split_once('<').unwrap();
    let gzip = BASE64_STANDARD.decode(packed).unwrap();
    [before, &io::read_to_string(GzDecoder::new(&gzip[..])).unwrap(), after].concat()
}

/// The size of the page that `options` give, and what `script` returns in it. `html/browser.mjs` has its helpers.
fn play_with(trace: &Trace, options: &[&str], script: &str) -> (u64, Value) {
    let sandbox = holding(trace);
    sandbox.stdout(&[&["report", "--html", "page.html"], options].concat());
    let page = sandbox.path("page.html");
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/html/browser.mjs"));
    node.arg(tool("node")).arg(&page).arg(script);
    let mut outcome = parse(&stdout_of(&mut node));
    assert_eq!(outcome["errors"], json!([]));
    (fs::metadata(page).unwrap().len(), outcome["answer"].take())
}

fn play(trace: &Trace, script: &str) -> Value {
    play_with(trace, &[], script).1
}

#[test]
fn hostile_names_stay_text() {
    let script = "
        await page.locator('#device-flame-graph .frame').last().hover();
        const names = [await texts('h1'), await texts('#commands .name'), await texts('#tip b')];
        await page.focus('.tracks');
        await press('ArrowDown', 'ArrowDown');
        names.push(await texts('.timeline .status b'));
        await page.click('#commands .name');
        names.push(await texts('dialog .name'));
        return [await page.locator('img').count(), names];";
    let names = json!([[HOSTILE], [HOSTILE], [HOSTILE], [HOSTILE], [HOSTILE]]);
    assert_eq!(play(&hostile(), script), json!([0, names]));
}

#[test]
fn the_page_does_not_grow_with_the_commands() {
    let trace = Script::run(|s| (0..300_000).for_each(|_| s.launch("k", 5 * US)));
    let script = "
        const cells = (await texts('#commands td')).slice(0, 4);
        return [await page.locator('*').count(), cells, await text('#timeline h2 small')];";
    let (bytes, answer) = play_with(&trace, &[], script);
    assert!(bytes < 2_000_000 && answer[0].as_u64().unwrap() < 1000, "{bytes} {answer}");
    assert_eq!(answer[1], json!(["k", "1.50 s", "100.0%", "300,000"]));
    assert!(answer[2].as_str().unwrap().contains("merged"));
}

#[test]
fn the_page_does_not_grow_with_the_names_and_says_what_it_left_out() {
    const NAMES: u64 = 100_000;
    let mut trace = Script::run(|s| s.sleep(NAMES * 10 * US));
    for index in 0..NAMES {
        let label = trace.labels.push(Label::new(format!("request {index} of a long day's work")));
        let scope = trace.scopes.push(None, label);
        let start_ns = index * 10 * US;
        trace.events.spans.push(Span::new(Id::at(0), scope, start_ns, start_ns + 5 * US));
    }
    let script = "return [await text('#spans h2 small'), await text('#timeline h2 small'), await text('.caution')];";
    let (bytes, answer) = play_with(&trace, &[], script);
    assert!(bytes < 2_000_000, "{bytes}");
    assert_eq!(answer[0], "the first 2,000 of 50,001 rows; report --json has them all");
    assert!(answer[2].as_str().unwrap().contains("50000 span names as [other spans]"), "{answer}");
    assert!(answer[1].as_str().unwrap().contains("are merged"), "{answer}");
}

#[test]
fn every_section_can_be_reached_and_a_narrow_window_does_not_scroll_sideways() {
    let script = "
        const top = async (id) => (await page.locator(id).boundingBox()).y;
        const isAtTop = async (id) => {
            const bar = (await page.locator('#top-bar').boundingBox()).height;
            return (await top(id)) >= bar && (await top(id)) < bar + 20;
        };
        const links = await texts('nav a');
        await page.click('nav a:text-is(\"Timeline\")');
        const reached = [await isAtTop('#timeline')];
        await page.setViewportSize({ width: 380, height: 700 });
        await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
        await page.selectOption('nav select', { label: 'Commands' });
        reached.push(await isAtTop('#commands'));
        const missing = await page.evaluate(() => document.querySelectorAll('section').length + 1 - document.querySelectorAll('option').length);
        return [links, reached, missing, await page.evaluate(() => document.documentElement.scrollWidth)];";
    let links =
        ["Crosscut", "Findings", "Devices", "Timeline", "Device flame graph", "CPU flame graph"];
    assert_eq!(play(&pipeline(), script), json!([links, [true, true], 0, 380]));
}

#[test]
fn every_colour_has_one_meaning_and_all_text_on_frames_can_be_read() {
    let script = "
        await page.fill('#device-flame-graph [type=search]', 'blur');
        const measure = () => page.evaluate(() => {
            const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((it) => it / 255)
                .map((it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4))
                .reduce((sum, it, index) => sum + it * [0.2126, 0.7152, 0.0722][index], 0.05);
            const contrast = (...colours) => Math.max(...colours.map(luminance)) / Math.min(...colours.map(luminance));
            const styles = (selector) => [...document.querySelectorAll(selector)].map((it) => getComputedStyle(it));
            const key = styles('.key i').map((it) => it.backgroundColor);
            const [ink] = styles('.frame:not(.faded)').map((it) => it.color);
            const contrasts = [...key.map((it) => contrast(it, ink)), ...styles('.faded').map((it) => contrast(it.color, it.backgroundColor))];
            return {
                isKeyDistinct: new Set(key).size === key.length,
                notInKey: styles('.split i, .frame:not(.faded)').filter((it) => !key.includes(it.backgroundColor)).length,
                isOpaque: styles('.frame, .frame *').every((it) => it.opacity === '1'),
                isReadable: contrasts.length > key.length && Math.min(...contrasts) >= 4.5,
            };
        });
        const light = await measure();
        await page.emulateMedia({ colorScheme: 'dark' });
        return [light, await measure()];";
    let good = json!({"isKeyDistinct": true, "notInKey": 0, "isOpaque": true, "isReadable": true});
    assert_eq!(play(&pipeline(), script), json!([good, good]));
}

#[test]
fn a_page_on_one_rank_has_no_other_rank_s_device() {
    let job = Script::ranks(3, |s, _| {
        s.launch("k", MS);
        s.finish();
    });
    let script = "return [await page.locator('.usage').count(), await texts('.group')];";
    assert_eq!(
        play_with(&job, &["--pid", "101"], script).1,
        json!([1, ["rank 1: app, process 101"]])
    );
}
