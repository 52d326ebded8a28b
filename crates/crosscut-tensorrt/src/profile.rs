//! The time that each layer took.

use crosscut_trace::Notice;
use serde::{Deserialize, Deserializer};

use crate::{error::Fault, millis::Millis, notices};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Profile {
    pub(crate) iterations: Option<u64>,
    pub(crate) rows: Vec<Timed>,
    /// The table in a log has fewer digits than the JSON, and can omit layers that took no time.
    pub(crate) from_table: bool,
    pub(crate) notices: Vec<Notice>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Timed {
    pub(crate) name: String,
    pub(crate) total_ns: Option<u64>,
    pub(crate) median_ns: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a profile's row")]
struct Entry {
    /// A program that saves the file again may write `200.0`.
    count: Option<f64>,
    name: Option<String>,
    /// `Some(None)` where trtexec printed `nan`.
    #[serde(default, deserialize_with = "present")]
    time_ms: Option<Option<Millis>>,
    median_ms: Option<Millis>,
}

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<Millis>>, D::Error> {
    Option::deserialize(value).map(Some)
}

impl Profile {
    pub(crate) fn from_json(json: &str) -> Result<Self, Fault> {
        let (mut iterations, mut rows) = (None, Vec::new());
        for (number, entry) in (1..).zip(serde_json::from_str::<Vec<Entry>>(json)?) {
            match entry {
                Entry { name: Some(name), time_ms: Some(total), median_ms, .. } => {
                    let [total_ns, median_ns] = [total, median_ms].map(|ms| Some(ms?.0));
                    rows.push(Timed { name, total_ns, median_ns });
                }
                Entry { name: None, count: Some(count), .. } if count != count as u64 as f64 => {
                    return Err(Fault::Entry(number, "has a \"count\" that is not a whole number"));
                }
                Entry { name: None, count: Some(count), .. } if iterations.is_none() => {
                    iterations = Some(count as u64);
                }
                Entry { name: None, count: Some(_), .. } => {
                    return Err(Fault::Entry(
                        number,
                        "is a second \"count\"; keep one run in each file",
                    ));
                }
                _ => {
                    return Err(Fault::Entry(number, r#"of the profile lacks "name" or "timeMs""#));
                }
            }
        }
        Ok(Self { iterations, rows, from_table: false, notices: Vec::new() })
    }

    /// Whether these are one run's table and JSON, in either order.
    pub(crate) fn is_other_form_of(&self, other: &Self) -> bool {
        let (table, json) = if self.from_table { (self, other) } else { (other, self) };
        // The JSON has six digits, and the table two decimals.
        let agree = |a: u64, b: u64| a.abs_diff(b) <= 10_000 + a / 100_000;
        let mut listed = table.rows.iter().peekable();
        let all_found = json.rows.iter().all(|row| {
            let total_ns = row.total_ns.unwrap_or(0);
            let same = |found: &&Timed| {
                found.name == row.name.trim() && agree(total_ns, found.total_ns.unwrap_or(0))
            };
            listed.next_if(same).is_some() || total_ns == 0
        });
        table.from_table != json.from_table && all_found && listed.next().is_none()
    }

    /// What the profile lacks or contradicts.
    pub(crate) fn doubts(&self) -> Vec<Notice> {
        let mut doubts = self.notices.clone();
        if self.rows.is_empty() {
            doubts.push(notices::empty_profile());
        }
        if let count @ 1.. = self.rows.iter().filter(|row| row.total_ns.is_none()).count() {
            doubts.push(notices::times_not_numbers(count));
        }
        if self.iterations.is_none() {
            doubts.push(notices::no_iterations());
        }
        doubts
    }
}
