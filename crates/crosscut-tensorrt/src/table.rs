//! The profile as `--dumpProfile` prints it.

use crosscut_trace::Notice;

use crate::{
    error::Fault,
    json::is_not_finite,
    log::Line,
    millis::Millis,
    notices,
    profile::{Profile, Timed},
};

/// The table prints totals to 0.01 ms.
const ROUNDING_NS: u64 = 5_000;

/// Releases differ in whether there is a median, and in which side the name is on.
struct Columns {
    name_first: bool,
    has_median: bool,
}

impl Columns {
    fn of_header(text: &str) -> Option<Self> {
        let name_first = text.starts_with("Layer ");
        let has_name = name_first || text.starts_with("Time") && text.ends_with("Layer");
        let is_header = has_name && ["Time", "Avg.", "%"].iter().all(|word| text.contains(word));
        is_header.then(|| Self { name_first, has_median: text.contains("Median") })
    }

    fn row(&self, mut rest: &str) -> Option<Timed> {
        let mut cells = Vec::new();
        for _ in 0..3 + usize::from(self.has_median) {
            let cell;
            if self.name_first {
                (rest, cell) = rest.rsplit_once(char::is_whitespace).unwrap_or(("", rest));
            } else {
                (cell, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            }
            rest = rest.trim();
            let number = || Millis::try_from(cell.parse::<f64>().ok()?).ok();
            cells.push(if is_not_finite(cell) { None } else { Some(number()?.0) });
        }
        if self.name_first {
            cells.reverse();
        }
        let median_ns = cells[2].filter(|_| self.has_median);
        Some(Timed { name: rest.into(), total_ns: cells[0], median_ns })
    }
}

/// The one table in `lines`, if there is any.
pub(crate) fn find(lines: &[Line<'_>]) -> Result<Option<Profile>, Fault> {
    let mut headers = lines
        .iter()
        .enumerate()
        .filter_map(|(at, line)| Some((at, Columns::of_header(line.text)?)));
    let Some((at, columns)) = headers.next() else {
        let title = lines.iter().find(|line| iterations(line).is_some());
        let cause = "announces a profile, but no table with trtexec's columns follows";
        return title.map_or(Ok(None), |title| Err(Fault::Line(title.number, cause)));
    };
    if let Some((second, _)) = headers.next() {
        return Err(Fault::SecondRun(lines[second].number, "profile table"));
    }

    // The library's messages, and standard error, can land between rows.
    let aside =
        |line: &&Line<'_>| line.level.is_some_and(|l| l != 'I') || line.text.starts_with("[TRT]");
    let mut body = lines[at + 1..].iter().filter(|line| !aside(line)).peekable();
    let mut rows = Vec::new();
    while let Some(row) = body.peek().and_then(|line| columns.row(line.text)) {
        rows.push(row);
        body.next();
    }
    let Some(total) = rows.pop_if(|row| row.name == "Total") else {
        return Err(match body.next() {
            Some(line) => Fault::Line(
                line.number,
                "is not a row of the profile table, which has not reached its Total; a row must \
                 be on one line, with trtexec's numbers",
            ),
            None => Fault::Line(
                lines[at].number,
                "begins a profile table that is cut short before its Total",
            ),
        });
    };
    let notices = Vec::from_iter(shortfall(&rows, &total));
    let iterations = lines[..at].iter().rev().find_map(iterations);
    Ok(Some(Profile { iterations, rows, from_table: true, notices }))
}

fn iterations(line: &Line<'_>) -> Option<u64> {
    line.text.strip_prefix("=== Profile (")?.split_whitespace().next()?.parse().ok()
}

/// Notices rows that were dropped from a pasted table.
fn shortfall(rows: &[Timed], total: &Timed) -> Option<Notice> {
    let sum_ns = rows.iter().try_fold(0_u64, |sum, row| sum.checked_add(row.total_ns?))?;
    let total_ns = total.total_ns?;
    // trtexec also adds in single precision.
    let slack_ns = ROUNDING_NS * (rows.len() as u64 + 1) + total_ns / 10_000;
    (sum_ns.abs_diff(total_ns) > slack_ns).then(|| notices::rows_do_not_add_up(sum_ns, total_ns))
}
