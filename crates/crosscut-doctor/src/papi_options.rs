//! Shows PAPI's options.

use crosscut_counters::OptionReading;
use crosscut_papi::{
    ComponentFeatures, ComponentInfo, Domain, Granularity, HardwareInfo, PapiOption,
};

use crate::check::Check;

/// One check for the hardware, and one for each enabled component.
pub(crate) fn checks(readings: &[OptionReading]) -> Vec<Check> {
    readings.chunk_by(|a, b| a.component == b.component).map(check).collect()
}

fn check(readings: &[OptionReading]) -> Check {
    let component = readings[0].component.clone();
    let options: Vec<_> =
        readings.iter().filter_map(|reading| reading.value.clone().ok()).collect();
    let in_words = readings.iter().map(|reading| match &reading.value {
        Ok(option) => describe(option),
        Err(why) => format!("{} cannot be read: {why}", reading.kind),
    });
    let has_no_events =
        |option: &PapiOption| matches!(option, PapiOption::CmpInfo(it) if it.native_events == 0);
    let detail = if options.iter().any(has_no_events) {
        "has no events, so it has no domain, granularity or multiplexing".into()
    } else {
        in_words.collect::<Vec<_>>().join("; ")
    };
    Check {
        subject: if component.is_some() { "papi-options" } else { "papi-hardware" },
        works: !options.is_empty(),
        names: Vec::from_iter(component),
        detail,
        options,
    }
}

fn describe(option: &PapiOption) -> String {
    match option {
        PapiOption::HwInfo(info) => hardware(info),
        PapiOption::CmpInfo(info) => component(info),
        PapiOption::DefDomain(it) => format!("default domain {}", domain(*it)),
        PapiOption::DefGranularity(it) => format!("default granularity {}", granularity(*it)),
        PapiOption::Domain(it) => format!("a new set has domain {}", domain(*it)),
        PapiOption::Granularity(it) => format!("granularity {}", granularity(*it)),
        PapiOption::Multiplex(None) => "multiplexing off".into(),
        PapiOption::Multiplex(Some(it)) => format!("multiplexing every {:?}", it.period),
        other => other.kind().to_string(),
    }
}

fn hardware(info: &HardwareInfo) -> String {
    let HardwareInfo {
        model_name, total_cpus, sockets, cores_per_socket, threads_per_core, ..
    } = info;
    let mut text = format!(
        "{model_name}; CPUs: {total_cpus}, sockets: {sockets}, cores in each: {cores_per_socket}, \
         threads in each core: {threads_per_core}"
    );
    if info.virtualized {
        text += &format!("; virtual, under {}", info.hypervisor);
    }
    text
}

fn component(info: &ComponentInfo) -> String {
    let multiplexer = if info.features.contains(ComponentFeatures::KERNEL_MULTIPLEX) {
        "the kernel"
    } else {
        "PAPI"
    };
    format!(
        "{} native events and {} presets; {} counters, or {} when {multiplexer} multiplexes",
        info.native_events, info.preset_events, info.counters, info.multiplexed_counters
    )
}

fn domain(domain: Domain) -> String {
    let names: Vec<_> = domain.iter_names().map(|(name, _)| name.to_lowercase()).collect();
    if names.is_empty() { "none".into() } else { names.join("+") }
}

fn granularity(granularity: Granularity) -> &'static str {
    match granularity {
        Granularity::Thread => "thread",
        Granularity::Process => "process",
        Granularity::ProcessGroup => "process group",
        Granularity::System => "one CPU",
        Granularity::AllCpus => "all CPUs",
    }
}
