//! PAPI's constants, error codes and preset names, from `papi.h`.
//!
//! Only what PAPI 5.7 already had is taken, so every supported header gives the same output.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::Sources;
use crate::shell;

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
    PRESET_MASK NATIVE_MASK UE_MASK ENUM_EVENTS ENUM_FIRST PRESET_ENUM_AVAIL";
const LAST_ERROR: &str = "PAPI_ECMP_DISABLED";
const LAST_PRESET: &str = "PAPI_REF_CYC";

type Values = Vec<(String, i32)>;

pub(super) fn generate() -> Result<Sources> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    let header = preprocess(scratch)?;
    let words = || header.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');

    let constants = CONSTANTS.split_whitespace().map(|name| format!("PAPI_{name}"));
    let constants = evaluate(scratch, constants.collect())?;
    let errors = evaluate(scratch, up_to(LAST_ERROR, header.lines().filter_map(error_name))?)?;
    let presets = words().filter(|word| word.starts_with("PAPI_"));
    let presets = up_to(LAST_PRESET, presets.filter_map(|word| word.strip_suffix("_idx")))?;

    let path = "crates/crosscut-papi/src/raw/generated.rs";
    Ok(vec![(path.into(), render(&constants, &errors, &evaluate(scratch, presets)?)?)])
}

/// The header, with its `#define` lines kept in place.
fn preprocess(scratch: &Path) -> Result<String> {
    let source = scratch.join("include.c");
    fs::write(&source, "#include <papi.h>\n")?;
    shell::read(shell::command("cc").args(["-E", "-dD"]).arg(source))
        .context("cannot read papi.h; install libpapi-dev")
}

/// The name in a line like `#define PAPI_EINVAL -1`.
fn error_name(line: &str) -> Option<&str> {
    let (name, value) = line.strip_prefix("#define ")?.split_once(' ')?;
    (name.starts_with("PAPI_E") && value.starts_with('-')).then_some(name)
}

fn up_to<'a>(last: &str, names: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    let end = names.iter().position(|name| name == last);
    names.truncate(end.with_context(|| format!("papi.h does not define {last}"))? + 1);
    Ok(names)
}

/// Has the C compiler work out each value, because some are enumerators and some expressions.
fn evaluate(scratch: &Path, names: Vec<String>) -> Result<Values> {
    let mut program = String::from("#include <papi.h>\n#include <stdio.h>\nint main(void) {\n");
    for name in &names {
        writeln!(program, r#"printf("%d\n", (int)({name}));"#)?;
    }
    let (source, binary) = (scratch.join("values.c"), scratch.join("values"));
    fs::write(&source, program + "}\n")?;
    shell::read(shell::command("cc").arg(source).arg("-o").arg(&binary))?;
    let values = shell::read(&mut shell::command(binary))?;
    names.into_iter().zip(values.lines()).map(|(name, value)| Ok((name, value.parse()?))).collect()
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
