//! Gathers the files of one run into a trace.

use std::io::Read;

use crosscut_trace::{Builder, Capabilities, Device, Notice, Origin, ProfilingVerbosity, Trace};

use crate::{
    ImportError, content::Content, error::Fault, join, layer_info::Described, log, notices,
    profile::Profile, times,
};

const FILE_LIMIT: u64 = 256 << 20;

/// The files of one trtexec run, added in any order.
#[derive(Debug, Default)]
pub struct Import {
    layers: Option<Found<Vec<Described>>>,
    built: Option<Found<Vec<Described>>>,
    profile: Option<Found<Profile>>,
    times: Option<Found<Vec<times::Inference>>>,
    log: log::Facts,
    notices: Vec<Notice>,
}

#[derive(Debug)]
struct Found<T> {
    value: T,
    file: String,
    in_log: bool,
}

impl Import {
    /// Reads a file of any kind. `file` is what messages call it. After an error, the import is as
    /// it was.
    ///
    /// A log may repeat what a JSON file holds, and then the JSON, which has more digits, is used.
    /// Two files that hold the same kind of thing and disagree are an error.
    pub fn add(&mut self, file: &str, input: impl Read) -> Result<(), ImportError> {
        self.read(file, input).map_err(|fault| ImportError { file: file.into(), fault })
    }

    fn read(&mut self, file: &str, input: impl Read) -> Result<(), Fault> {
        let mut bytes = Vec::new();
        if input.take(FILE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > FILE_LIMIT {
            return Err(Fault::TooLarge);
        }
        let (text, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
        let Content { layers, built, profile, times, log } = Content::parse(&text)?;

        let same_names = |a: &Vec<Described>, b: &Vec<Described>| {
            a.iter().map(|layer| layer.name.trim()).eq(b.iter().map(|layer| layer.name.trim()))
        };
        let source = Source { file, in_log: log.is_some() };
        let layers = source.choose("layer information", layers, &self.layers, same_names)?;
        let built = source.choose("engines", built, &self.built, PartialEq::eq)?;
        let profile =
            source.choose("profiles", profile, &self.profile, Profile::is_other_form_of)?;
        let times = source.choose("inference times", times, &self.times, PartialEq::eq)?;
        self.layers = layers.or(self.layers.take());
        self.built = built.or(self.built.take());
        self.profile = profile.or(self.profile.take());
        self.times = times.or(self.times.take());
        if let Some(log) = log.filter(|log| log.device.is_some() || !log.command.is_empty()) {
            self.log = log;
        }
        if had_errors {
            self.notices.push(notices::not_utf8(file));
        }
        Ok(())
    }

    /// The trace, at the highest verbosity that the files support.
    pub fn finish(self) -> Trace {
        let mut builder = Builder::default();
        self.notices.into_iter().for_each(|notice| builder.notice(notice));
        let described =
            join::with_built(self.layers.map(|it| it.value), self.built.map(|it| it.value));
        let verbosity = add_layers(&mut builder, described, self.profile.map(|found| found.value));
        if let Some(times) = self.times {
            let device = Device::new(self.log.device.as_deref().unwrap_or("GPU"));
            times::add_commands(&mut builder, &times.value, device);
        }

        let run = builder.run_mut();
        run.origin = Origin::Imported;
        let mut capabilities = Capabilities::default();
        capabilities.per_iteration = true;
        run.set_capabilities(capabilities);
        run.verbosity = verbosity;
        run.command = self.log.command;
        if run.command.is_empty() {
            run.command.push("trtexec".into());
        }
        builder.finish()
    }

    /// The trace at the verbosity `ceiling`. If the files hold less, a notice says how to get more.
    pub fn finish_at(self, ceiling: ProfilingVerbosity) -> Trace {
        let mut trace = self.finish();
        if trace.lower_verbosity(ceiling).is_err() {
            let held = trace.run.verbosity;
            trace.run.add_notice(notices::less_verbose(held, ceiling));
        }
        trace
    }
}

/// Gives the verbosity that the layers have.
fn add_layers(
    builder: &mut Builder,
    mut described: Option<Vec<Described>>,
    profile: Option<Profile>,
) -> ProfilingVerbosity {
    let mut verbosity = ProfilingVerbosity::LayerNamesOnly;
    if described.take_if(|layers| layers.iter().all(|layer| layer.name.is_empty())).is_some() {
        verbosity = ProfilingVerbosity::None;
        builder.notice(notices::unnamed_layers());
    }
    let described = described.unwrap_or_default();
    if described.iter().any(|layer| layer.kind.is_some() || !layer.parameters.is_empty()) {
        verbosity = ProfilingVerbosity::Detailed;
    }
    if let Some(profile) = profile {
        if described.is_empty() && profile.rows.iter().any(|row| !row.name.is_empty()) {
            verbosity = ProfilingVerbosity::LayerNamesOnly;
        }
        join::add_timed(builder, profile, described);
    } else if !described.is_empty() {
        builder.notice(notices::no_profile());
        for layer in described {
            join::add(builder, layer);
        }
    }
    verbosity
}

struct Source<'a> {
    file: &'a str,
    in_log: bool,
}

impl Source<'_> {
    /// `new`, if it should replace `held`. `agree` compares a log's version with a JSON file's.
    fn choose<T: PartialEq>(
        &self,
        what: &'static str,
        new: Option<T>,
        held: &Option<Found<T>>,
        agree: impl Fn(&T, &T) -> bool,
    ) -> Result<Option<Found<T>>, Fault> {
        let Some(value) = new else { return Ok(None) };
        if let Some(held) = held {
            if held.value != value && (held.in_log == self.in_log || !agree(&held.value, &value)) {
                return Err(Fault::Conflict { what, other: held.file.clone() });
            }
            if !held.in_log {
                return Ok(None);
            }
        }
        Ok(Some(Found { value, file: self.file.into(), in_log: self.in_log }))
    }
}
