//! `crosscut report --html`, used in headless Chromium.

use std::{fs, process::Command};

use crosscut_testkit::script::{Script, US};
use crosscut_trace::Trace;
use serde_json::{Value, json};

use crate::{
    scripted::{HOSTILE, holding, hostile, parse, pipeline},
    support::stdout_of,
};

/// Runs before the page's own script.
const HELPERS: &str = "
    const errors = [];
    addEventListener('error', (event) => errors.push(event.message));
    addEventListener('securitypolicyviolation', (event) => errors.push(event.blockedURI));
    const all = (selector, root = document) => [...root.querySelectorAll(selector)];
    const part = (title) => all('section').find((s) => s.querySelector('h2').firstChild.data === title);
    const texts = (selector, root) => all(selector, root).map((e) => e.firstChild.data);
    const type = (root, text) => {
        root.querySelector('input').value = text;
        root.querySelector('input').dispatchEvent(new Event('input'));
    };";

/// The page's size, and what the JavaScript function body `probe` returns in it.
fn in_browser(trace: &Trace, probe: &str) -> (usize, Value) {
    let sandbox = holding(trace);
    sandbox.stdout(&["report", "--html", "page.html"]);
    let page = fs::read_to_string(sandbox.path("page.html")).unwrap();
    let answer = format!(
        "<script type=module>const answer = (() => {{ {probe} }})();
        document.documentElement.textContent = encodeURIComponent(JSON.stringify([errors, answer]));</script>"
    );
    let probed = page.replacen("<body>", &format!("<body><script>{HELPERS}</script>"), 1) + &answer;
    fs::write(sandbox.path("page.html"), probed).unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--window-size=1200,900",
        "--dump-dom",
    ]);
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    chromium.arg(format!("--user-data-dir={}", sandbox.path("chromium").display()));
    let dom = stdout_of(chromium.arg(sandbox.path("page.html")));
    let encoded = dom.rsplit_once("<html lang=\"en\">").unwrap().1.split('<').next().unwrap();
    let mut answer = parse(&percent_encoding::percent_decode_str(encoded).decode_utf8().unwrap());
    assert_eq!(answer[0], json!([]));
    (page.len(), answer[1].take())
}

#[test]
fn the_page_zooms_searches_and_sorts() {
    let probe = "
        const [flame, commands, timeline] = ['Device flame graph', 'Commands', 'Timeline'].map(part);
        const frame = (name) => all('.frame', flame).find((e) => e.firstChild?.textContent === name);
        const share = (name) => Math.round(100 * frame(name).offsetWidth / frame('all').offsetWidth);
        const widths = [share('blur')];
        frame('filter').click();
        widths.push(share('blur'), frame('upload') === undefined);
        type(flame, 'SHARP');

        const orders = [texts('td:first-child', commands)];
        all('th button', commands).filter((b) => b.textContent === 'median').forEach((b) => [b.click(), b.click()]);
        orders.push(texts('td:first-child', commands));

        const queue = all('canvas').at(-1);
        const { left, width } = queue.getBoundingClientRect();
        const pixels = queue.getContext('2d').getImageData(0, 10, queue.width, 1).data;
        const busy = pixels.filter((alpha, i) => i % 4 === 3 && alpha > 127).length / queue.width;
        for (const [kind, at] of [['mousedown', 0.5], ['mouseup', 0.6]]) {
            queue.dispatchEvent(new MouseEvent(kind, { bubbles: true, clientX: left + at * width }));
        }
        const cpu = part('CPU flame graph');
        const folded = texts('span', cpu);
        cpu.querySelector('[type=checkbox]').click();
        return {
            folded,
            findings: texts('h3'), widths, orders, busy: Math.round(10 * busy),
            found: flame.querySelector('output').value, lit: texts('.frame:not(.faded) span', flame),
            ticks: texts('.axis small', timeline).slice(0, 2), cpu: texts('span', cpu),
        };";
    let expected = json!({
        "findings": ["host-bound"],
        "widths": [71, 75, true],
        "orders": [["blur", "sharpen", "WRITE_BUFFER"], ["WRITE_BUFFER", "sharpen", "blur"]],
        "busy": 5,
        "found": "matches 10 ms, 23.8%",
        "lit": ["sharpen"],
        "ticks": ["44 ms", "46 ms"],
        "folded": ["all", "main", "decode", "encode"],
        "cpu": ["all", "__libc_start_main", "main", "decode", "encode"],
    });
    assert_eq!(in_browser(&pipeline(), probe).1, expected);
}

#[test]
fn hostile_names_stay_text() {
    let probe = "
        all('.frame').at(-1).dispatchEvent(new MouseEvent('mousemove'));
        return [all('img').length, texts('h1'), texts('td:first-child', part('Commands')), texts('#tip b')];";
    assert_eq!(in_browser(&hostile(), probe).1, json!([0, [HOSTILE], [HOSTILE], [HOSTILE]]));
}

#[test]
fn the_page_does_not_grow_with_the_commands() {
    let trace = Script::run(|s| (0..300_000).for_each(|_| s.launch("k", 5 * US)));
    let probe = "return [all('*').length, texts('td', part('Commands')).slice(0, 4), texts('h2 small', part('Timeline'))];";
    let (bytes, answer) = in_browser(&trace, probe);
    assert!(bytes < 2_000_000 && answer[0].as_u64().unwrap() < 1000, "{bytes} {answer}");
    assert_eq!(answer[1], json!(["k", "1.50 s", "100.0%", "300,000"]));
    assert!(answer[2][0].as_str().unwrap().contains("merged"));
}
