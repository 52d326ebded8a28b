//! Reads NVTX's ranges and marks.

use std::rc::Rc;

use crosscut_import::{Instant, Interval, Range, RangeKind, RangeName, Timeline};
use crosscut_trace::Label;
use foldhash::HashMap;
use rusqlite::{Result, Row, types::ValueRef};

use crate::{
    database::{Database, number},
    global_id::GlobalId,
};

pub(crate) const EVENTS: &str = "NVTX_EVENTS";

// The values of `eventType`.
const CATEGORY_NAME: i64 = 33;
const MARK: i64 = 34;
const THREAD_NAME: i64 = 39;
const PUSH_POP_RANGE: i64 = 59;
const START_END_RANGE: i64 = 60;
const DOMAIN_CREATION: i64 = 75;
const DOMAIN_DESTRUCTION: i64 = 76;

const COLUMNS: [&str; 8] =
    ["start", "end", "eventType", "globalTid", "domainId", "category", "text", "textId"];
const PAYLOADS: [&str; 6] =
    ["uint64Value", "int64Value", "doubleValue", "uint32Value", "int32Value", "floatValue"];

/// A process's ID, and one of its domains' numbers.
type DomainKey = (u32, i64);

/// What the program called its domains and their categories.
#[derive(Default)]
struct Registered {
    domains: HashMap<DomainKey, Rc<str>>,
    categories: HashMap<(DomainKey, Option<i64>), Rc<str>>,
}

/// Gives the number of events of other types, which are left out.
pub(crate) fn add_events(database: &Database, timeline: &mut Timeline) -> Result<u64> {
    let registered = Registered::read(database, timeline)?;
    let mut others = 0;
    let mut order = 0;
    database.for_each(EVENTS, &[&COLUMNS[..], &PAYLOADS].concat(), |row| {
        let event_type = row.get("eventType")?;
        match event_type {
            MARK | PUSH_POP_RANGE | START_END_RANGE => {}
            CATEGORY_NAME | THREAD_NAME | DOMAIN_CREATION | DOMAIN_DESTRUCTION => return Ok(()),
            _ => {
                others += 1;
                return Ok(());
            }
        }
        let RangeName { folded, kind, mut fields } = RangeName::new(&text(database, row)?);
        let label = timeline.builder().add(registered.label(row, folded)?);
        fields.extend(payload(row)?.map(|value| ("payload".into(), value)));
        let detail = timeline.detail(None, fields);
        let thread = thread_of(row)?.thread(timeline);
        let start_ns = row.get("start")?;

        if event_type == MARK {
            timeline.add_instant(thread, Instant { time_ns: start_ns, label, detail });
        } else {
            let time = Interval::new(start_ns, number(row, "end")?.unwrap_or(Interval::UNFINISHED));
            let kind = kind.unwrap_or(RangeKind::Annotation);
            timeline.add_range(thread, Range { time, label, kind, order, stack: None, detail });
            order = order.wrapping_add(1);
        }
        Ok(())
    })?;
    Ok(others)
}

impl Registered {
    /// It also gives the timeline the threads' names.
    fn read(database: &Database, timeline: &mut Timeline) -> Result<Self> {
        let mut registered = Self::default();
        database.for_each(EVENTS, &COLUMNS, |row| {
            match row.get("eventType")? {
                DOMAIN_CREATION => {
                    registered.domains.insert(domain_of(row)?, text(database, row)?);
                }
                CATEGORY_NAME => {
                    let key = (domain_of(row)?, number(row, "category")?);
                    registered.categories.insert(key, text(database, row)?);
                }
                THREAD_NAME => {
                    let thread = thread_of(row)?;
                    timeline.name_thread(
                        thread.pid(),
                        thread.tid(),
                        text(database, row)?.to_string(),
                    );
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(registered)
    }

    fn label(&self, row: &Row<'_>, name: String) -> Result<Label> {
        let domain @ (_, domain_number) = domain_of(row)?;
        let mut label = Label::new(name);
        label.domain = match self.domains.get(&domain) {
            Some(name) => Some(name.to_string()),
            // It was created before the part that was exported.
            None => (domain_number != 0).then(|| format!("domain {domain_number}")),
        };
        let category = self.categories.get(&(domain, number(row, "category")?));
        label.category = category.map(ToString::to_string);
        Ok(label)
    }
}

fn thread_of(row: &Row<'_>) -> Result<GlobalId> {
    Ok(GlobalId(number(row, "globalTid")?.unwrap_or(0)))
}

fn domain_of(row: &Row<'_>) -> Result<DomainKey> {
    Ok((thread_of(row)?.pid(), number(row, "domainId")?.unwrap_or(0)))
}

/// A registered string is in `textId`, and any other in `text`.
fn text(database: &Database, row: &Row<'_>) -> Result<Rc<str>> {
    let text = database.text(row, "textId")?.or(database.text(row, "text")?);
    Ok(text.unwrap_or_else(|| "[unnamed]".into()))
}

fn payload(row: &Row<'_>) -> Result<Option<String>> {
    for column in PAYLOADS {
        match row.get_ref(column)? {
            // SQLite has only signed integers.
            ValueRef::Integer(bits) if column.starts_with('u') => {
                return Ok(Some(bits.cast_unsigned().to_string()));
            }
            ValueRef::Integer(value) => return Ok(Some(value.to_string())),
            ValueRef::Real(value) => return Ok(Some(value.to_string())),
            _ => {}
        }
    }
    Ok(None)
}
