//! PAPI's constants, error codes and preset names, from `papi.h`.
//!
//! Only what PAPI 5.7 already had is taken, so every supported header gives the same output.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::Sources;
use super::header::{Header, Values};

/// The constants that the crate uses, without their `PAPI_` prefix.
const CONSTANTS: &str = "OK NULL NOT_INITED \
    MIN_STR_LEN MAX_STR_LEN 2MAX_STR_LEN HUGE_STR_LEN MAX_INFO_TERMS \
    DETACH DEBUG MULTIPLEX DEFDOM DOMAIN DEFGRN GRANUL PRELOAD HWINFO EXEINFO ATTACH SHLIBINFO \
    LIB_VERSION COMPONENTINFO DATA_ADDRESS INSTR_ADDRESS DEF_ITIMER DEF_ITIMER_NS CPU_ATTACH \
    INHERIT USER_EVENTS_FILE \
    QUIET VERB_ECONT VERB_ESTOP INHERIT_NONE INHERIT_ALL MULTIPLEX_DEFAULT MULTIPLEX_FORCE_SW \
    DOM_USER DOM_KERNEL DOM_OTHER DOM_SUPERVISOR \
    GRN_THR GRN_PROC GRN_PROCG GRN_SYS GRN_SYS_CPU \
    STOPPED RUNNING MULTIPLEXING ATTACHED CPU_ATTACHED \
    MH_MAX_LEVELS MAX_MEM_HIERARCHY_LEVELS MH_TYPE_EMPTY MH_TYPE_INST MH_TYPE_DATA \
    MH_TYPE_UNIFIED MH_TYPE_VECTOR MH_TYPE_TRACE \
    PRESET_MASK NATIVE_MASK UE_MASK ENUM_EVENTS ENUM_FIRST";
const LAST_ERROR: &str = "PAPI_ECMP_DISABLED";
const LAST_PRESET: &str = "PAPI_REF_CYC";

pub(super) fn generate() -> Result<Sources> {
    let header = Header::read("#include <papi.h>\n");
    let header = header.context("cannot read papi.h; install libpapi-dev")?;

    let constants = CONSTANTS.split_whitespace().map(|name| format!("PAPI_{name}"));
    let constants = header.evaluate(constants.collect())?;
    let errors = header.defined(|name, value| name.starts_with("PAPI_E") && value < 0);
    let errors =
        header.evaluate(up_to(LAST_ERROR, errors.iter().map(|(name, _)| name.as_str()))?)?;
    let words = header.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let presets = words.filter(|word| word.starts_with("PAPI_"));
    let presets = up_to(LAST_PRESET, presets.filter_map(|word| word.strip_suffix("_idx")))?;

    let path = "crates/crosscut-papi/src/raw/generated.rs";
    Ok(vec![(path.into(), render(&constants, &errors, &header.evaluate(presets)?)?)])
}

fn up_to<'a>(last: &str, names: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    let end = names.iter().position(|name| name == last);
    names.truncate(end.with_context(|| format!("papi.h does not define {last}"))? + 1);
    Ok(names)
}

fn render(constants: &Values, errors: &Values, presets: &Values) -> Result<String> {
    let mut out = String::from("//! The constants of `papi.h`.\n\nuse std::ffi::c_int;\n\n");
    for (name, value) in constants.iter().chain(errors) {
        writeln!(out, "pub const {name}: c_int = {value};")?;
    }
    let by_name = |values: &Values| -> String {
        values.iter().map(|(name, _)| format!("({name:?}, {name}),")).collect()
    };
    let by_value = presets.iter().map(|(name, value)| format!("({name:?}, {value}),"));
    for (doc, table, rows) in [
        ("The constants above that are not errors", "CONSTANTS", by_name(constants)),
        ("The error codes", "ERRORS", by_name(errors)),
        ("The codes of the preset events", "PRESETS", by_value.collect()),
    ] {
        writeln!(out, "\n/// {doc}, each with its name.")?;
        writeln!(out, "pub const {table}: &[(&str, c_int)] = &[{rows}];")?;
    }
    Ok(out)
}
