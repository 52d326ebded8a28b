//! The page's tables.

use crosscut_testkit::script::{MS, Script};
use crosscut_trace::{FunctionKind, Layer, Origin, Trace};
use serde_json::json;

use super::play;
use crate::scripted::{pipeline, two_callers};

#[test]
fn a_heading_sorts_its_column() {
    let script = "
        const orders = [await texts('#commands .name')];
        await page.click('#commands th:has-text(\"median\") button', { clickCount: 2 });
        return [...orders, await texts('#commands .name')];";
    let expected =
        json!([["blur", "sharpen", "WRITE_BUFFER"], ["WRITE_BUFFER", "sharpen", "blur"]]);
    assert_eq!(play(&pipeline(), script), expected);
}

#[test]
fn a_filter_sees_modules_and_files_and_says_when_nothing_matches() {
    let trace = Script::run(|s| {
        s.call("decode", |s| s.compute(3));
        s.call_from("/src/codec.c", "encode", |s| s.compute(2));
        s.call_in(FunctionKind::System, "memcpy", |s| s.compute(1));
    });
    let script = "
        const answers = [];
        for (const query of ['decode ', 'CODEC.c', 'libother', 'code app.c', 'fft']) {
            await page.fill('#functions-by-cpu-time input', query);
            answers.push(await texts('#functions-by-cpu-time .name'));
        }
        return [answers, await text('#functions-by-cpu-time output')];";
    let rows = json!([["decode"], ["encode"], ["memcpy"], ["decode"], []]);
    assert_eq!(play(&trace, script), json!([rows, "No row matches “fft”"]));
}

#[test]
fn a_row_leads_to_its_callers_and_callees_and_on_from_there() {
    let script = "
        const lists = () => page.locator('dialog table').evaluateAll((tables) =>
            tables.map((table) => [...table.rows].map((row) => [...row.querySelectorAll('.name, small, td + td')].map((it) => it.textContent).join(' '))));
        await page.click('#functions-by-cpu-time .name:text-is(\"work\")');
        const work = await lists();
        await page.click('dialog .name:text-is(\"often\")');
        const often = await text('dialog h2');
        await page.click('dialog button:text-is(\"Back\")');
        return [await texts('dialog h3'), work, often];";
    let by_device = [
        vec!["often app.c:5 3.00 ms 75.0%", "seldom app.c:6 1.00 ms 25.0%"],
        vec!["blur on the device 4.00 ms 100.0%"],
    ];
    let by_cpu = [
        vec!["often app.c:5 30.0 ms 75.0%", "seldom app.c:6 10.0 ms 25.0%"],
        vec!["inner app.c:5 8.00 ms 20.0%"],
    ];
    let expected = json!([
        ["By device time4.00 ms, 100.0%; self 0 ns", "By CPU time40.0 ms, 80.0%; self 32.0 ms"],
        ([by_device, by_cpu].concat()),
        "often/src/app.c, in app",
    ]);
    assert_eq!(play(&two_callers(), script), expected);
}

#[test]
fn a_long_name_leaves_its_file_and_line_in_view() {
    let trace = Script::run(|s| s.call(&"a_very_long_name_".repeat(20), |s| s.compute(3)));
    let script = "
        const cell = await page.locator('#functions-by-cpu-time td').first().boundingBox();
        const note = page.locator('#functions-by-cpu-time td small').first();
        const { x, y, width, height } = await note.boundingBox();
        return [await note.textContent(), x + width <= cell.x + cell.width && y + height <= cell.y + cell.height && height < 25];";
    assert_eq!(play(&trace, script), json!(["app.c:340", true]));
}

#[test]
fn a_layer_has_its_type_and_precision() {
    let mut layer = Layer::new("conv1");
    layer.kind = Some("CaskConvolution".into());
    layer.precision = Some("INT8".into());
    layer.total_ns = Some(MS);
    let mut trace = Trace::default();
    trace.run.origin = Origin::Imported;
    trace.layers.push(layer);
    assert_eq!(play(&trace, "return texts('#layers td small');"), json!(["CaskConvolution, INT8"]));
}
