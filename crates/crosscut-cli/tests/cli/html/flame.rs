//! The page's flame graphs.

use crosscut_testkit::script::Script;
use crosscut_trace::FunctionKind;
use serde_json::json;

use super::play;
use crate::scripted::pipeline;

#[test]
fn a_click_zooms_and_a_search_lights_its_matches() {
    let script = "
        const frame = (name) => page.locator(`#device-flame-graph .frame:has(span:text-is('${name}'))`);
        const width = async (name) => (await frame(name).boundingBox()).width;
        const share = async (name) => Math.round((100 * (await width(name))) / (await width('all')));
        const widths = [await share('blur')];
        await frame('filter').click();
        widths.push(await share('blur'), await frame('upload').count());
        await page.fill('#device-flame-graph [type=search]', 'SHARP ');
        const folded = await texts('#cpu-flame-graph .frame span');
        await page.check('#cpu-flame-graph [type=checkbox]');
        return {
            widths, folded, unfolded: await texts('#cpu-flame-graph .frame span'),
            found: await text('#device-flame-graph output'), lit: await texts('#device-flame-graph .frame:not(.faded) span'),
        };";
    let expected = json!({
        "widths": [71, 75, 0],
        "found": "matches 10.0 ms, 23.8%; in this zoom 10.0 ms, 23.8%",
        "lit": ["sharpen"],
        "folded": ["all", "main", "decode", "encode"],
        "unfolded": ["all", "__libc_start_main", "main", "decode", "encode"],
    });
    assert_eq!(play(&pipeline(), script), expected);
}

#[test]
fn a_search_counts_folded_frames_and_follows_the_zoom() {
    let trace = Script::run(|s| {
        let sort =
            |s: &mut Script, act: fn(&mut Script)| s.call_in(FunctionKind::System, "qsort", act);
        s.call("first", |s| sort(s, |s| s.compute(10)));
        s.call("second", |s| sort(s, |s| s.call("compare", |s| s.compute(25))));
        s.compute(15);
    });
    let script = "
        const found = [];
        const note = async () => found.push(await text('#cpu-flame-graph output'));
        await page.fill('#cpu-flame-graph [type=search]', 'qsort'); await note();
        const lit = await texts('#cpu-flame-graph .frame:not(.faded) span');
        await page.click('#cpu-flame-graph span:text-is(\"first\")'); await note();
        await page.check('#cpu-flame-graph [type=checkbox]'); await note();
        await page.fill('#cpu-flame-graph [type=search]', 'bsearch'); await note();
        return [lit, found];";
    let (all, zoomed) =
        ("matches 35.0 ms, 70.0%", "matches 35.0 ms, 70.0%; in this zoom 10.0 ms, 20.0%");
    let expected = json!([["qsort", "qsort"], [all, zoomed, zoomed, "no frame matches"]]);
    assert_eq!(play(&trace, script), expected);
}

#[test]
fn the_keyboard_alone_moves_zooms_and_lists_callers() {
    let script = "
        await page.focus('#cpu-flame-graph [type=checkbox]');
        await press('Tab', 'ArrowDown', 'ArrowDown', 'ArrowRight');
        const cursor = await text('#cpu-flame-graph .status');
        const shown = () => texts('#cpu-flame-graph .frame span');
        await press('Enter');
        const zoomed = await shown();
        await press('c');
        const callers = await texts('dialog .name');
        await press('Escape', 'Escape');
        return [cursor, zoomed, callers, await shown()];";
    let expected = json!([
        "encode 10.0 ms, 25.0%, app.c:6",
        ["encode", "main", "all"],
        ["main"],
        ["all", "main", "decode", "encode"],
    ]);
    assert_eq!(play(&pipeline(), script), expected);
}
