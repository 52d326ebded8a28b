//! pprof's compressed protocol buffer.

mod proto;

use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};
use indexmap::IndexSet;
use prost::Message;

use crate::{Profile, Weight, frames::ShownFrame};

/// Writes counts and, where they are known, nanoseconds, which pprof shows by default.
pub fn write(profile: &Profile, out: impl Write) -> io::Result<()> {
    let mut gzip = GzEncoder::new(out, Compression::default());
    gzip.write_all(&Builder::default().build(profile).encode_to_vec())?;
    gzip.finish().map(drop)
}

/// IDs are positions in these sets, counted from 1.
#[derive(Default)]
struct Builder<'a> {
    strings: IndexSet<&'a str>,
    locations: IndexSet<&'a ShownFrame<'a>>,
    functions: IndexSet<(&'a str, Option<&'a str>, Option<&'a str>)>,
    modules: IndexSet<&'a str>,
}

fn signed(value: u64) -> i64 {
    value.try_into().unwrap_or(i64::MAX)
}

impl<'a> Builder<'a> {
    fn string(&mut self, text: &'a str) -> i64 {
        self.strings.insert_full(text).0 as i64
    }

    fn value_type(&mut self, (name, unit): (&'a str, &'a str)) -> proto::ValueType {
        proto::ValueType { r#type: self.string(name), unit: self.string(unit) }
    }

    fn build(mut self, profile: &'a Profile) -> proto::Profile {
        let (run, stacks) = (&profile.trace.run, &profile.stacks);
        self.string("");
        // pprof takes the first mapping for the program.
        self.modules.extend(profile.trace.processes.rows().first().map(|it| it.name.as_str()));
        let event = run.sampling.as_ref().map_or("samples", |sampling| &sampling.event);
        let (types, unit_ns) =
            match (profile.weight, run.sampling.as_ref().and_then(|s| s.period_ns)) {
                (Weight::Device, _) => (vec![("commands", "count"), ("device", "nanoseconds")], 1),
                (Weight::Blocked, _) => (vec![("waits", "count"), ("blocked", "nanoseconds")], 1),
                (_, Some(period_ns)) => {
                    (vec![("samples", "count"), ("cpu", "nanoseconds")], period_ns)
                }
                (_, None) => (vec![(event, "count")], 1),
            };
        let sample = profile.amounts.iter().map(|(&stack, amount)| {
            let id = |frame| self.locations.insert_full(frame).0 as u64 + 1;
            let values = [amount.count, amount.weight.saturating_mul(unit_ns)];
            proto::Sample {
                location_id: stacks.frames(stack).map(id).collect(),
                value: values.into_iter().map(signed).take(types.len()).collect(),
            }
        });
        let sample = sample.collect();
        let location = self.locations();
        proto::Profile {
            sample,
            location,
            function: self.functions(),
            mapping: self.mappings(),
            period_type: types.last().map(|&last| self.value_type(last)),
            period: signed(unit_ns),
            sample_type: types.into_iter().map(|name| self.value_type(name)).collect(),
            time_nanos: run.start_unix_ns.map_or(0, signed),
            duration_nanos: signed(run.duration_ns),
            comment: run.warnings.iter().map(|warning| self.string(warning)).collect(),
            string_table: self.strings.into_iter().map(Into::into).collect(),
        }
    }

    fn locations(&mut self) -> Vec<proto::Location> {
        let location = |(id, frame): (u64, &&'a ShownFrame)| {
            let function = self.functions.insert_full((frame.name(), frame.module, frame.file)).0;
            let line = frame.line.unwrap_or(0).into();
            proto::Location {
                id,
                mapping_id: frame.module.map_or(0, |m| self.modules.insert_full(m).0 as u64 + 1),
                line: vec![proto::Line { function_id: function as u64 + 1, line }],
            }
        };
        (1..).zip(&self.locations).map(location).collect()
    }

    fn functions(&mut self) -> Vec<proto::Function> {
        let functions = (1..).zip(std::mem::take(&mut self.functions));
        let functions = functions.map(|(id, (name, _, file))| proto::Function {
            id,
            name: self.string(name),
            filename: self.string(file.unwrap_or_default()),
        });
        functions.collect()
    }

    fn mappings(&mut self) -> Vec<proto::Mapping> {
        let modules = (1..).zip(std::mem::take(&mut self.modules));
        // `has_functions` stops pprof from looking for the program.
        let mapping =
            |(id, name)| proto::Mapping { id, filename: self.string(name), has_functions: true };
        modules.map(mapping).collect()
    }
}
