//! Reads the options that PAPI starts with.

use crosscut_papi::{Component, OptionKind, Papi, PapiOption};

const OF_COMPONENT: [OptionKind; 3] =
    [OptionKind::CmpInfo, OptionKind::DefDomain, OptionKind::DefGranularity];
const OF_NEW_SET: [OptionKind; 3] =
    [OptionKind::Domain, OptionKind::Granularity, OptionKind::Multiplex];

/// One attempt to read one of PAPI's options.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OptionReading {
    /// The name of the component that it belongs to; `None` for the library.
    pub component: Option<String>,
    /// Which option it is. One that belongs to an event set is read from a new, empty set.
    pub kind: OptionKind,
    /// Its value, or why PAPI would not give it.
    pub value: Result<PapiOption, String>,
}

/// The hardware's description, and each enabled component's options.
pub(crate) fn read(papi: Papi, components: &[Component]) -> Vec<OptionReading> {
    let hardware = papi.get(OptionKind::HwInfo).map_err(|error| error.to_string());
    let mut readings =
        vec![OptionReading { component: None, kind: OptionKind::HwInfo, value: hardware }];
    for component in components {
        let Some(info) = component.info().ok().filter(|info| info.disabled.is_none()) else {
            continue;
        };
        let mut add = |kind, value| {
            readings.push(OptionReading { component: Some(info.name.clone()), kind, value });
        };
        for kind in OF_COMPONENT {
            add(kind, component.get(kind).map_err(|error| error.to_string()));
        }
        let set = component.event_set().map_err(|error| error.to_string());
        for kind in OF_NEW_SET {
            let set = set.as_ref().map_err(String::clone);
            add(kind, set.and_then(|set| set.get(kind).map_err(|error| error.to_string())));
        }
    }
    readings
}
