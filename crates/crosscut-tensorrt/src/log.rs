//! Picks what is of use out of trtexec's log, or a pasted part of one.

use crate::{build_log, content::Content, error::Fault, one_line, table};

/// A line that is not blank.
pub(crate) struct Line<'a> {
    pub(crate) number: usize,
    /// The logger's letter, such as `I` or `W`, if the line has its prefix.
    pub(crate) level: Option<char>,
    /// What follows the prefix, trimmed.
    pub(crate) text: &'a str,
}

/// What only a log says about a run.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub(crate) command: Vec<String>,
    pub(crate) device: Option<String>,
}

pub(crate) fn parse(text: &str) -> Result<Content, Fault> {
    // A web page gives no-break spaces for a table's padding.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let lines = (1..).zip(text.lines()).map(|(number, line)| Line::new(number, line));
    let lines = Vec::from_iter(lines.filter(|line| !line.text.is_empty()));
    let (layers, profile) = (one_line::find(&lines)?, table::find(&lines)?);
    let built = build_log::find(&lines)?;
    if layers.is_none() && built.is_none() && profile.is_none() {
        let json = lines.iter().find(|l| {
            ["[", "{"].contains(&l.text) || l.text.trim_start_matches('[').starts_with("{\"")
        });
        let cause = "seems to begin JSON, but other text comes first; remove that text";
        return Err(json.map_or(Fault::Unrecognised, |line| Fault::Line(line.number, cause)));
    }
    let after = |start| lines.iter().find_map(|line| line.text.strip_prefix(start));
    let command = after("&&&& RUNNING").and_then(|banner| banner.split_once(" # "));
    let facts = Facts {
        command: command
            .iter()
            .flat_map(|(_, words)| words.split_whitespace())
            .map(Into::into)
            .collect(),
        device: after("Selected Device: ").map(Into::into),
    };
    Ok(Content { layers, built, profile, times: None, log: Some(facts) })
}

impl<'a> Line<'a> {
    /// Takes off `[DATE-TIME] [I]`, along with whatever a CI system or a quotation put before it.
    fn new(number: usize, line: &'a str) -> Self {
        let prefixed = line.match_indices('[').find_map(|(at, _)| {
            let (before, rest) = line.split_at(at);
            let &[b'[', level @ (b'V' | b'I' | b'W' | b'E' | b'F'), b']', ..] = rest.as_bytes()
            else {
                return None;
            };
            (before.trim().is_empty()
                || before.trim_end().strip_suffix(']').is_some_and(ends_in_time))
            .then(|| (Some(level.into()), &rest[3..]))
        });
        let (level, text) = prefixed.unwrap_or((None, line));
        Self { number, level, text: text.trim() }
    }
}

fn ends_in_time(text: &str) -> bool {
    matches!(text.as_bytes(), [.., b':', _, _, b':', _, _])
}
