//! Lays text out in a hundred columns.

use std::borrow::Cow;

use crosscut_analysis::{names, units::count};
use itertools::Itertools;

use crate::{
    clip::cut,
    tables::{Row, Table},
};

const WIDTH: usize = 100;
/// A name gets this many columns, even if its line then runs past the page.
const LEAST_ROOM: usize = 40;
const MARGIN: &str = "           ";

/// `text` with escapes such as `\u{1b}` for the characters that would steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    let shown = |c: char| if steers(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}

#[derive(Default)]
pub(super) struct Page {
    text: String,
    heading: &'static str,
}

impl Page {
    pub(super) fn line(&mut self, line: &str) {
        self.text.extend([printable(line).trim_end(), "\n"]);
    }

    pub(super) fn blank(&mut self) {
        self.line("");
    }

    /// A line under a heading in the margin, which is left out if it is that of the line before.
    pub(super) fn fact(&mut self, heading: &'static str, text: &str) {
        let repeated = std::mem::replace(&mut self.heading, heading) == heading;
        self.line(&format!("{:>9}  {text}", if repeated { "" } else { heading }));
    }

    pub(super) fn paragraph(&mut self, text: &str) {
        let options = textwrap::Options::new(WIDTH)
            .initial_indent(MARGIN)
            .subsequent_indent(MARGIN)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        // No printable text holds a NUL, so that can tie a number to its unit.
        let tie = |text: String, unit: &str| text.replace(unit, &unit.replace(' ', "\0"));
        let tied =
            [" ns", " µs", " ms", " s ", " GB"].into_iter().fold(printable(text).into(), tie);
        textwrap::wrap(&tied, options).iter().for_each(|line| self.line(&line.replace('\0', " ")));
    }

    /// The first `limit` rows. `roomy` lets names run past the page's width.
    pub(super) fn table(&mut self, table: &Table, limit: usize, roomy: bool) {
        let rows = &table.rows[..table.rows.len().min(limit)];
        let headings: Vec<_> =
            table.headings.iter().map(|text| cut(&printable(text), 60)).collect();
        let width = |(column, heading): (usize, &String)| {
            let texts = rows.iter().map(|row| &row.cells[column].1).chain([heading]);
            texts.map(|text| text.chars().count()).max().unwrap_or(0).max(if column == 0 {
                9
            } else {
                7
            })
        };
        let widths: Vec<_> = headings.iter().enumerate().map(width).collect();
        let align = |texts: &mut dyn Iterator<Item = &String>| {
            texts.zip(&widths).map(|(text, width)| format!("{text:>width$}  ")).join("")
        };
        let room = WIDTH.saturating_sub(widths.iter().map(|width| width + 2).sum());
        let room = room.max(if roomy { WIDTH } else { LEAST_ROOM });
        let part = match table.rows.len() {
            all if all > limit => format!(" (top {limit} of {})", count(all as u64)),
            _ => String::new(),
        };
        self.blank();
        self.line(&format!("{}{}{part}", align(&mut headings.iter()), table.title));
        for row in rows {
            let numbers = align(&mut row.cells.iter().map(|cell| &cell.1));
            let room = room.saturating_sub(row.indent.chars().count()).max(LEAST_ROOM);
            self.line(&format!("{numbers}{}{}", row.indent, label(row, room, table.names_kernels)));
        }
    }

    /// Lines after a gap, if there are any. They are not wrapped, since they hold commands to copy.
    pub(super) fn closing(&mut self, lines: impl IntoIterator<Item = String>) {
        for (index, line) in lines.into_iter().enumerate() {
            if index == 0 {
                self.blank();
            }
            self.line(&line);
        }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// The note gets what the name leaves, but at least half of the room: it has the file and line.
fn label(row: &Row, room: usize, is_kernel: bool) -> String {
    let (whole, note) = (printable(&row.name), printable(&row.note));
    let length = |text: &str| text.chars().count();
    let fits = length(&whole) + length(&note) + 4 <= room;
    let name_room = if note.is_empty() { room } else { room - (length(&note) + 4).min(room / 2) };
    let name = match (fits, is_kernel) {
        (true, _) => whole.into_owned(),
        (false, true) => names::kernel(&whole, name_room).into_owned(),
        (false, false) => cut(&names::short(&whole), name_room),
    };
    if note.is_empty() {
        return name;
    }
    format!("{name}  ({})", cut(&note, room - length(&name) - 4))
}
