//! What can be counted.

use crosscut_counters::{Reading, Survey};

use crate::{Check, papi_options};

/// Tries the PMU, each of the kernel's events, and PAPI.
pub fn counters() -> Vec<Check> {
    let survey = Survey::run();
    let pmus = survey.pmus.map(|names| names.join(", ")).map_err(|why| why.to_string());
    let presets = survey.papi.iter().flat_map(|papi| &papi.presets);
    let trial = |reading: &Reading| {
        (reading.event.name().into(), reading.count.as_ref().err().map(ToString::to_string))
    };
    let mut checks = vec![Check::new("pmu", pmus)];
    checks.extend(Check::grouped("events", survey.events.iter().chain(presets).map(trial)));
    match survey.papi {
        Err(why) => checks.push(Check::new("papi", Err(why.to_string()))),
        Ok(papi) => {
            checks.push(Check::new("papi", Ok(format!("version {}", papi.version))));
            let components =
                papi.components.into_iter().map(|component| (component.name, component.disabled));
            checks.extend(Check::grouped("papi-components", components));
            checks.extend(papi_options::checks(&papi.options));
        }
    }
    checks
}
