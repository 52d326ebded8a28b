//! Looking up events.

use std::ffi::{CString, c_int};

use crate::Error;
use crate::ffi::Call;
use crate::raw::{self, from_array};

/// What PAPI says about an event.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct EventInfo {
    /// Its name.
    pub name: String,
    /// A few words about it.
    pub summary: String,
    /// Its full description.
    pub description: String,
    /// What it counts in, if that is not events.
    pub units: String,
    /// The index of its component.
    pub component: i32,
    /// False for a preset that has no definition on this processor.
    pub defined: bool,
}

/// The code of the event `name`, which is checked first because PAPI trusts it.
pub(crate) fn code(call: &Call, name: &str) -> Result<c_int, Error> {
    let unknown = || Error::UnknownEvent(name.chars().take(200).collect());
    let fits = (1..raw::PAPI_HUGE_STR_LEN as usize).contains(&name.len());
    let text = CString::new(name).ok().filter(|_| fits).ok_or_else(unknown)?;
    // PAPI 7.2 indexes its presets with -1 when a name only looks like one.
    if name.starts_with("PAPI_") {
        let base = name.split(':').next().unwrap_or(name);
        let named = |event: &EventInfo| event.name.eq_ignore_ascii_case(base);
        if !raw::PRESETS.iter().any(|(preset, _)| *preset == base)
            && !list(call, raw::PAPI_PRESET_MASK, None).iter().any(named)
            && !list(call, raw::PAPI_UE_MASK, None).iter().any(named)
        {
            return Err(unknown());
        }
    }
    // The code is whatever the last component said about the name, so it tells nothing.
    call.event_code(&text).map_err(|_| unknown())
}

pub(crate) fn describe(call: &Call, code: c_int) -> Result<EventInfo, Error> {
    let info = call.event_info(code)?;
    Ok(EventInfo {
        name: from_array(&info.symbol),
        summary: from_array(&info.short_descr),
        description: from_array(&info.long_descr),
        units: from_array(&info.units),
        component: info.component_index,
        defined: code & raw::PAPI_PRESET_MASK == 0 || info.count > 0,
    })
}

/// The events of a class. PAPI's tables have unused entries, which it cannot describe.
pub(crate) fn list(call: &Call, class: c_int, component: Option<c_int>) -> Vec<EventInfo> {
    call.event_codes(class, component).filter_map(|code| describe(call, code).ok()).collect()
}
