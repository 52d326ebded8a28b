//! The report as one page that loads nothing else.

mod flame;
mod lanes;
mod sections;

use std::io::{self, Write};

use crosscut_analysis::Report;
use crosscut_trace::Trace;
use maud::{DOCTYPE, PreEscaped, html};
use serde::Serialize;

use self::{flame::Flame, lanes::Timeline};
use crate::{
    Weight, overview,
    tables::{Table, tables},
};

const STYLE: &str = include_str!("html/page/page.css");
const SCRIPT: &str = concat!(
    include_str!("html/page/common.js"),
    include_str!("html/page/flame.js"),
    include_str!("html/page/timeline.js"),
    include_str!("html/page/table.js"),
    include_str!("html/page/main.js"),
);
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// What the script draws; `page/types.d.ts` declares the same.
#[derive(Serialize)]
struct Data<'a> {
    flames: Vec<Flame>,
    timeline: Timeline<'a>,
    tables: Vec<Table>,
}

/// Writes the page for `report`, which must be a report on `trace`.
pub fn write(trace: &Trace, report: &Report, mut out: impl Write) -> io::Result<()> {
    let data = Data {
        flames: [Weight::Device, Weight::Cpu, Weight::Blocked]
            .into_iter()
            .filter_map(|w| Flame::new(trace, w))
            .collect(),
        timeline: Timeline::new(trace, report),
        tables: tables(report, false),
    };
    // In JSON a `<` can only be inside a string, where this escape means the same.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    // Joined into one, the modules have nothing left to import.
    let script: String =
        SCRIPT.split_inclusive('\n').filter(|line| !line.starts_with("import ")).collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Crosscut: " (overview::title(report)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    (sections::header(report))
                    (sections::findings(report))
                    (sections::devices(report))
                    noscript { p { "The graphs and tables need JavaScript." } }
                    div #drawn {}
                    (sections::notes(report))
                }
                div #tip hidden {}
                script #data type="application/json" { (PreEscaped(data)) }
                script type="module" { (PreEscaped(script)) }
            }
        }
    };
    out.write_all(page.0.as_bytes())
}
