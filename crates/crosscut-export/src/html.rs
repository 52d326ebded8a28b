//! The report as one page that loads nothing else.
//!
//! The sentences are plain HTML. The rest is data, which the script in `page/` draws. However large the
//! trace, the page stays small: each part has a limit, and says what that left out.

mod colour;
mod flame;
mod sections;
mod timeline;

use std::io::{self, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use crosscut_analysis::{Report, names};
use crosscut_trace::Trace;
use flate2::{Compression, write::GzEncoder};
use maud::{DOCTYPE, PreEscaped, html};
use serde::Serialize;

use self::{colour::Colour, flame::Flame, timeline::Timeline};
use crate::{
    Profile, Weight,
    clip::cut,
    overview,
    tables::{Table, tables},
};

const STYLE: &str = include_str!("html/page/page.css");
const SCRIPT: &str = concat!(
    include_str!("html/page/common.js"),
    include_str!("html/page/call_tree.js"),
    include_str!("html/page/callers.js"),
    include_str!("html/page/flame.js"),
    include_str!("html/page/navigation.js"),
    include_str!("html/page/table.js"),
    include_str!("html/page/timeline/model.js"),
    include_str!("html/page/timeline/viewport.js"),
    include_str!("html/page/timeline/columns.js"),
    include_str!("html/page/timeline/paint.js"),
    include_str!("html/page/timeline/axis.js"),
    include_str!("html/page/timeline/describe.js"),
    include_str!("html/page/timeline/overview.js"),
    include_str!("html/page/timeline/tracks.js"),
    include_str!("html/page/timeline/mouse.js"),
    include_str!("html/page/timeline/keyboard.js"),
    include_str!("html/page/timeline/timeline.js"),
    include_str!("html/page/main.js"),
);
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The most rows of one table.
const ROW_LIMIT: usize = 2_000;
/// The most characters of one name or note.
const LONGEST_TEXT: usize = 600;

/// What the script draws; `page/types.d.ts` declares the same.
#[derive(Serialize)]
struct Data<'a> {
    flames: Vec<Flame<'a>>,
    tables: Vec<PageTable<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageTable<'a> {
    #[serde(flatten)]
    table: Table<'a>,
    /// How many rows it had before the limit.
    all_rows: usize,
}

impl<'a> PageTable<'a> {
    fn new(mut table: Table<'a>) -> Self {
        let all_rows = table.rows.len();
        table.rows.truncate(ROW_LIMIT);
        for row in &mut table.rows {
            row.name = bounded(&row.name);
            row.note = bounded(&row.note);
        }
        Self { table, all_rows }
    }
}

/// Writes the page for `report`, which must be a report on `trace`.
///
/// # Errors
///
/// If `out` cannot be written to.
pub fn write(trace: &Trace, report: &Report, mut out: impl Write) -> io::Result<()> {
    let weights = [Weight::Device, Weight::Cpu, Weight::Blocked];
    let profiles: Vec<_> = weights.into_iter().flat_map(|it| Profile::new(trace, it)).collect();
    let data = Data {
        flames: profiles.iter().filter_map(Flame::new).collect(),
        tables: tables(report, false).into_iter().map(PageTable::new).collect(),
    };
    // In JSON a `<` can only be inside a string, where this escape means the same.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    let timeline = packed(&Timeline::new(trace, report))?;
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
                (sections::top_bar())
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
                script #timeline-data type="text/plain" { (timeline) }
                script type="module" { (PreEscaped(script)) }
            }
        }
    };
    out.write_all(page.0.as_bytes())
}

/// JSON, gzipped and in base64. A timeline's numbers take a third of the room that way.
fn packed(value: &impl Serialize) -> io::Result<String> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&serde_json::to_vec(value)?)?;
    Ok(BASE64_STANDARD.encode(gzip.finish()?))
}

/// A C++ kernel's name without what all have in common. A narrow bar would otherwise show only `void`.
fn short_name(name: &str, colour: Colour) -> Option<String> {
    /// About as much as a tooltip's first line holds.
    const WIDTH: usize = 80;
    let length = name.chars().count();
    let is_signature = name.starts_with("void ") || name.contains("::");
    let is_command = matches!(colour, Colour::Kernel | Colour::Transfer);
    (length > WIDTH || is_command && is_signature)
        .then(|| names::kernel(name, WIDTH.min(length - 1)).into())
}

fn bounded(text: &str) -> String {
    cut(text, LONGEST_TEXT)
}
