//! The page's timeline.
//!
//! [`pipeline`] builds for 5 ms. Each frame then takes 8.215 ms, and its `blur` starts 3.21 ms into it.

use crosscut_testkit::script::{MS, Script, US};
use serde_json::json;

use super::play;
use crate::scripted::pipeline;

#[test]
fn the_wheel_dragging_keys_and_the_strip_move_the_view_and_the_history_undoes_each() {
    let script = "
        const { x, y, width } = await track('Queue');
        const views = [];
        const note = async () => views.push((await inView()).map(Math.round));
        await drag(x + 0.4 * width, x + 0.6 * width, y + 8); await note();
        await drag(x + 0.75 * width, x + 0.25 * width, y + 8); await note();
        await page.mouse.move(x + 0.5 * width, y + 8);
        await page.mouse.wheel(0, -200);
        await page.waitForFunction(() => Number.parseFloat(document.querySelector('.in-view').style.width) < 15);
        await note();
        await press('d', 'd'); await note();
        await press('s'); await note();
        const strip = await page.locator('.overview').boundingBox();
        await drag(strip.x + 0.1 * width, strip.x + 0.3 * width, strip.y + 8); await note();
        await drag(strip.x + 0.2 * width, strip.x + 0.7 * width, strip.y + 8); await note();
        for (const button of ['Back', 'Forward', 'Zoom out', 'Back']) {
            await page.click(`.timeline button:text-is('${button}')`); await note();
        }
        // The middle of the fifth stays where it was.
        views[4] = [views[4][1]];
        return views;";
    let views = json!([
        [40, 20],
        [50, 20],
        [55, 10],
        [58, 10],
        [15],
        [10, 20],
        [60, 20],
        [10, 20],
        [60, 20],
        [0, 100],
        [60, 20]
    ]);
    assert_eq!(play(&pipeline(), script), views);
}

#[test]
fn a_tooltip_names_what_is_drawn_under_it() {
    // Each column that is painted as a kernel or a copy, with the name in its tooltip.
    let script = "
        await track('Queue');
        return page.locator('.track:has([title^=Queue]) canvas').evaluate((canvas) => {
            const { left, top } = canvas.getBoundingClientRect();
            const pixels = canvas.getContext('2d').getImageData(0, 16, canvas.width, 1).data;
            const colourOf = (name) => getComputedStyle(document.querySelector(`.key .${name}`)).backgroundColor;
            const pairs = new Set();
            for (let x = 0; x < canvas.width; x++) {
                const [red, green, blue, alpha] = pixels.slice(4 * x);
                const painted = ['kernel', 'transfer'].find((it) => alpha === 255 && colourOf(it) === `rgb(${red}, ${green}, ${blue})`);
                if (!painted) continue;
                document.querySelector('.area').dispatchEvent(new MouseEvent('mousemove', { clientX: left + x + 0.5, clientY: top + 8 }));
                pairs.add(`${painted} ${document.querySelector('#tip b').textContent}`);
            }
            return [...pairs].sort();
        });";
    assert_eq!(
        play(&pipeline(), script),
        json!(["kernel blur", "kernel sharpen", "transfer WRITE_BUFFER"])
    );

    // Here a frame has about three pixels, and its copy a thirtieth of one.
    let crowded = Script::run(|s| {
        for _ in 0..300 {
            s.copy(4096, 10 * US);
            s.launch("blur", MS);
            s.finish();
        }
    });
    assert_eq!(play(&crowded, script), json!(["kernel blur"]));
}

#[test]
fn times_are_as_precise_as_the_zoom() {
    let script = "
        const { x, y, width } = await track('Queue');
        const tip = async (at) => {
            await page.mouse.move(x + at * width, y + 8);
            return text('#tip div');
        };
        const far = await tip(9.5 / 87.15);
        await page.mouse.click(x + (9.5 / 87.15) * width, y + 8);
        await press('Enter');
        await tip(0.5);
        await press(...'w'.repeat(16));
        return [far, await tip(0.4), new Set(await texts('.axis small')).size > 3];";
    let expected = json!(["3.00 ms, from 8.21 ms", "3.000000 ms, from 8.210000 ms", true]);
    assert_eq!(play(&pipeline(), script), expected);
}

#[test]
fn the_keyboard_alone_reaches_each_launch_of_thousands_and_its_command() {
    let trace = Script::run(|s| {
        for _ in 0..20_000 {
            s.call("step", |s| s.launch("k", 20 * US));
            s.finish();
        }
    });
    let script = "
        await page.focus('.tracks');
        await press('ArrowDown', 'ArrowDown', 'Enter');
        const seen = [await selection()];
        const [before] = await inView();
        await press('ArrowRight');
        seen.push(await selection());
        const hasPanned = (await inView())[0] > before;
        await press('l');
        seen.push(await selection());
        await press('l');
        seen.push(await selection());
        return [hasPanned, seen.map((it) => it.replace(/(\\.\\d+?)0* /g, '$1 '))];";
    // A round takes 35 µs, so the middle of the run is the start of the 10,001st.
    let command =
        |start| format!("k 20.0 µs, from {start} ms; enqueued in step (app.c:4) Go to its launch");
    let launch = "enqueue k 2.0 µs, from 350.0 ms; called in step (app.c:4) Go to its command";
    let seen = [command("349.975"), command("350.01"), launch.into(), command("350.01")];
    assert_eq!(play(&trace, script), json!([true, seen]));
}

#[test]
fn a_finding_leads_to_its_place_and_the_critical_path_shows_what_held_the_run_up() {
    let trace = Script::run(|s| {
        for _ in 0..5 {
            s.call("set_up", |s| s.build(1, 20 * MS));
            s.launch("blur", 5 * MS - 15 * US);
            s.finish();
        }
    });
    let script = "
        await page.click('.finding:has-text(\"repeated-build\") button');
        const found = await selection();
        await press('ArrowUp', 'ArrowUp', 'ArrowUp', 'Home');
        const { x, y, width } = await track('Critical path');
        const steps = [];
        for (const at of [10, 22.5]) {
            await page.mouse.move(x + (at / 125) * width, y + 8);
            steps.push(await text('#tip b'));
        }
        return [found, steps];";
    let found = "clBuildProgram 20.0 ms, from 50.0 ms; called in set_up (app.c:6)";
    assert_eq!(play(&trace, script), json!([found, ["app 100", "blur"]]));
}

#[test]
fn bars_have_names_and_tracks_are_grouped_by_rank_with_labelled_lanes() {
    let job = Script::ranks(2, |s, rank| {
        s.span("step", |s| {
            s.call("prepare", |s| s.compute(2));
            s.launch(&format!("solve_{rank}"), 5 * MS);
            s.finish();
        });
    });
    let script = "
        const painted = await page.evaluate(() => {
            const names = new Set();
            CanvasRenderingContext2D.prototype.fillText = (name) => names.add(name);
            dispatchEvent(new Event('resize'));
            return ['solve_0', 'solve_1', 'step', 'prepare', 'clFinish'].filter((name) => !names.has(name));
        });
        const shown = () => page.locator('.track:visible .names').evaluateAll((all) => all.map((it) => it.title));
        await page.click('.group:has-text(\"rank 0\")');
        return [painted, await texts('.group'), await texts('.names[title=\"app 101\"] small'), await shown()];";
    let expected = json!([
        [],
        ["rank 0: app, process 100", "rank 1: app, process 101"],
        ["spans", "code", "enqueues", "API calls"],
        ["Critical path", "Queue 1 on Model device", "Queue 2 on Model device", "app 101"],
    ]);
    assert_eq!(play(&job, script), expected);
}

#[test]
fn the_strip_draws_only_what_was_measured() {
    let script = "
        const isPainted = await page.locator('.overview canvas').evaluate((canvas) =>
            canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some((it) => it > 0));
        return [await page.getByText('Whole run').textContent(), isPainted];";
    assert_eq!(play(&pipeline(), script), json!(["Whole run: queues busy", true]));
    let mut trace = Script::run(|s| s.span("step", |s| s.call("solve", |s| s.compute(5))));
    assert_eq!(play(&trace, script), json!(["Whole run: threads busy", true]));
    trace.events.samples = Default::default();
    assert_eq!(play(&trace, script), json!(["Whole run: spans open", true]));
}
