//! Compiles the constants and the parameters' offsets against NVIDIA's headers.

use std::{fmt::Write, fs, process::Command};

use crosscut_testkit::cuda::{self, Release};

use super::*;
use crate::functions::{Function, Role, StreamParameter};

const PRELUDE: &str = "
#include <cupti.h>
#include <stddef.h>
#define SAME(a, b) ((a) == (b) ? (a) : -1)
#define IN_COPIES(field) SAME(offsetof(Copy, field), offsetof(PeerCopy, field))
#define IN_TRANSFERS(field) SAME(IN_COPIES(field), offsetof(Fill, field))
#define TYPE_IS(structure, field, type) __builtin_types_compatible_p(__typeof__(((structure *)0)->field), type)
";

fn header(release: Release, name: &str) -> String {
    fs::read_to_string(release.file(&format!("include/{name}"))).unwrap()
}

/// The newest of the structures whose names are `stem` and a number, which is what CUPTI writes.
fn newest(activity_header: &str, stem: &str) -> String {
    let ending = format!("}} {stem}");
    let numbers = activity_header
        .lines()
        .filter_map(|line| line.strip_prefix(&ending)?.trim_end().strip_suffix(';')?.parse().ok());
    format!("{stem}{}", numbers.max().unwrap_or_else(|| -> u32 { panic!("no {stem}") }))
}

/// The parameters that are read for a role, each with its type.
fn parameters_of(role: Role) -> Vec<(usize, &'static str)> {
    match role {
        Role::Launch(_, StreamParameter::At(stream))
        | Role::Untimed { stream }
        | Role::SynchronizeStream { stream }
        | Role::BeginCapture { stream }
        | Role::EndCapture { stream } => vec![(stream, "CUstream")],
        Role::Launch(_, StreamParameter::InConfig(config)) => {
            vec![(config, "const CUlaunchConfig *")]
        }
        Role::RecordEvent { event, stream } | Role::WaitEvent { stream, event } => {
            vec![(event, "CUevent"), (stream, "CUstream")]
        }
        Role::SynchronizeEvent { event } => vec![(event, "CUevent")],
        Role::SynchronizeContext { context: Some(context) } => vec![(context, "CUcontext")],
        Role::CreateStream { result, flags } => {
            vec![(result, "CUstream *"), (flags, "unsigned int")]
        }
        _ => Vec::new(),
    }
}

/// The names of a function's parameters, if the header declares them.
fn parameter_names<'a>(meta_header: &'a str, function: &str) -> Option<Vec<&'a str>> {
    let (_, rest) = meta_header.split_once(&format!("struct {function}_params_st {{"))?;
    let declarations = rest.split('}').next()?.split(';').map(str::trim);
    Some(
        declarations
            .filter_map(|it| it.rsplit([' ', '*']).next())
            .filter(|it| !it.is_empty())
            .collect(),
    )
}

/// Gives how many parameters it has checks for.
fn add_parameter_checks(release: Release, source: &mut String) -> usize {
    let ids: &'static str = header(release, "cupti_driver_cbid.h").leak();
    let meta_header = header(release, "generated_cuda_meta.h");
    let names = ids.split_whitespace().filter_map(|it| it.strip_prefix("CUPTI_DRIVER_TRACE_CBID_"));
    let mut count = 0;
    for name in names {
        let Some(Function { role, .. }) = Function::named(name) else { continue };
        let fields = parameter_names(&meta_header, name).unwrap_or_default();
        if matches!(role, Role::Launch(_, StreamParameter::Default)) {
            assert!(!fields.contains(&"hStream"), "{name} has a stream");
        }
        if fields.is_empty() && matches!(role, Role::Untimed { .. }) {
            eprintln!("{release:?} numbers {name}, but does not declare its parameters");
            continue;
        }
        for (offset, c_type) in parameters_of(role) {
            let is_it = |field: &&str| {
                format!(
                    "(offsetof({name}_params, {field}) == {offset} && TYPE_IS({name}_params, {field}, {c_type}))"
                )
            };
            let any = fields.iter().map(is_it).collect::<Vec<_>>().join(" || ");
            writeln!(source, "_Static_assert({any}, \"{name} at {offset}\");").unwrap();
            count += 1;
        }
    }
    count
}

fn check(release: Release) {
    let activity_header = header(release, "cupti_activity.h");
    let mut source = PRELUDE.to_string();
    for (alias, stem) in
        [("Kernel", "Kernel"), ("Copy", "Memcpy"), ("PeerCopy", "MemcpyPtoP"), ("Fill", "Memset")]
    {
        let structure = newest(&activity_header, &format!("CUpti_Activity{stem}"));
        writeln!(source, "typedef {structure} {alias};").unwrap();
    }
    let mut add = |condition: &str, checks: &[(u64, &str)]| {
        writeln!(source, "#if {condition}").unwrap();
        for (value, expression) in checks {
            writeln!(source, "_Static_assert({expression} == {value}, \"{expression}\");").unwrap();
        }
        writeln!(source, "#endif").unwrap();
    };
    let always = [
        result::CHECKS,
        argument::CHECKS,
        call::CHECKS,
        kind::CHECKS,
        kernel::CHECKS,
        transfer::CHECKS,
        direction::CHECKS,
        memory::CHECKS,
    ];
    add("1", &always.concat());
    add(&format!("CUPTI_API_VERSION >= {}", overhead::FIRST_VERSION), overhead::CHECKS);
    let parameters = add_parameter_checks(release, &mut source);
    assert!(parameters > 60, "only {parameters} parameters were checked");

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("check.c");
    fs::write(&file, source).unwrap();
    let mut compiler = Command::new("cc");
    let output = compiler.arg("-fsyntax-only").args(release.include_flags()).arg(file).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{release:?}: {}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn layouts_are_those_of_the_scripted_library_s_release() {
    check(cuda::SCRIPTED);
}

#[test]
#[ignore = "needs the wheels that --full installs"]
fn layouts_are_those_of_the_oldest_and_the_newest_releases() {
    cuda::OTHER_RELEASES.into_iter().for_each(check);
}
