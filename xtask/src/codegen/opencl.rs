//! OpenCL's dispatch table, constants and names, from the Khronos headers.
//!
//! Only what OpenCL 3.0 had in 2023 is taken, so every later header gives the same output.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::Sources;
use super::header::Header;

const INCLUDES: &str = "#define CL_TARGET_OPENCL_VERSION 300\n#define CL_ENABLE_BETA_EXTENSIONS\n\
    #define CL_USE_DEPRECATED_OPENCL_1_0_APIS\n\
    #include <CL/cl_icd.h>\n#include <CL/cl_layer.h>\n";
const LAST_ENTRY: &str = "clSetContextDestructorCallback";
const EXTENSION_COMMANDS: &str = "ACQUIRE_EGL_OBJECTS_KHR RELEASE_EGL_OBJECTS_KHR \
    COMMAND_BUFFER_KHR MEMFILL_INTEL MEMCPY_INTEL MIGRATEMEM_INTEL MEMADVISE_INTEL \
    ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR RELEASE_EXTERNAL_MEM_OBJECTS_KHR \
    SEMAPHORE_WAIT_KHR SEMAPHORE_SIGNAL_KHR";

/// The constants that the layer uses, by Rust type and without their `CL_` prefix.
const LAYER_CONSTANTS: &[(&str, &str)] = &[
    (
        "i32",
        "SUCCESS COMPLETE EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST \
    PROFILING_INFO_NOT_AVAILABLE INVALID_VALUE",
    ),
    (
        "u64",
        "QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE QUEUE_PROFILING_ENABLE QUEUE_ON_DEVICE \
        DEVICE_TYPE_CPU MEM_COPY_HOST_PTR",
    ),
    (
        "u32",
        "PLATFORM_VERSION PLATFORM_NAME DEVICE_UUID_KHR \
        DEVICE_TYPE DEVICE_NAME DEVICE_PLATFORM DEVICE_PROFILING_TIMER_RESOLUTION \
        QUEUE_PROPERTIES QUEUE_PROPERTIES_ARRAY \
        MEM_SIZE \
        KERNEL_FUNCTION_NAME KERNEL_ARG_NAME KERNEL_ARG_TYPE_NAME \
        PROGRAM_SOURCE PROGRAM_BINARY_SIZES PROGRAM_BINARIES IMAGE_ELEMENT_SIZE \
        EVENT_COMMAND_QUEUE EVENT_REFERENCE_COUNT EVENT_COMMAND_EXECUTION_STATUS \
        LAYER_API_VERSION LAYER_API_VERSION_100 LAYER_NAME",
    ),
];

pub(super) fn generate() -> Result<Sources> {
    let header =
        Header::read(INCLUDES).context("cannot read CL/cl_icd.h; install opencl-headers")?;
    let mut commands = header.defined(|name, value| {
        name.starts_with("CL_COMMAND_") && (0x11F0..=0x120E).contains(&value)
    });
    commands.extend(header.evaluate(prefixed("CL_COMMAND_", EXTENSION_COMMANDS))?);
    Ok(vec![
        ("crates/crosscut-opencl/src/generated.rs".into(), names(&header, &commands)?),
        ("crates/crosscut-layer/src/cl/generated.rs".into(), bindings(&header, &commands)?),
    ])
}

fn prefixed(prefix: &str, names: &str) -> Vec<String> {
    names.split_whitespace().map(|name| format!("{prefix}{name}")).collect()
}

fn constants(out: &mut String, rust_type: &str, values: &[(String, i32)]) -> Result<()> {
    for (name, value) in values {
        let value = if rust_type == "i32" { value.to_string() } else { format!("{value:#x}") };
        writeln!(out, "pub(crate) const {name}: {rust_type} = {value};")?;
    }
    Ok(())
}

fn names(header: &Header, commands: &[(String, i32)]) -> Result<String> {
    let mut out = String::from("//! Numbers and names from the Khronos headers.\n\n");
    let stages = header.evaluate(prefixed("CL_PROFILING_COMMAND_", "QUEUED SUBMIT START END"))?;
    constants(&mut out, "u32", &stages)?;
    out += "\npub(crate) const COMMAND_TYPES: &[(u32, &str)] = &[";
    for (name, value) in commands {
        write!(out, "({value:#x}, {:?}),", name.trim_start_matches("CL_COMMAND_"))?;
    }
    out += "];\n\npub(crate) const ERRORS: &[(i32, &str)] = &[";
    let mut errors = header.defined(|name, value| {
        name.starts_with("CL_") && !name.contains("_EXP") && (-72..0).contains(&value)
    });
    errors.dedup_by_key(|(_, value)| *value);
    // The build statuses, which follow the errors, are negative too.
    errors.truncate(errors.iter().position(|(_, value)| *value == -72).context("no errors")? + 1);
    errors.extend(header.evaluate(prefixed("CL_", "PLATFORM_NOT_FOUND_KHR"))?);
    for (name, value) in errors {
        write!(out, "({value}, {name:?}),")?;
    }
    Ok(out + "];\n")
}

fn bindings(header: &Header, commands: &[(String, i32)]) -> Result<String> {
    let mut out = String::from(
        "//! The dispatch table and constants of the Khronos headers.\n\
        #![allow(dead_code, non_snake_case, clippy::type_complexity)]\n\n\
        use std::ffi::c_char;\n\nuse super::{Handle, Opaque};\n\n",
    );
    for (rust_type, names) in LAYER_CONSTANTS {
        constants(&mut out, rust_type, &header.evaluate(prefixed("CL_", names))?)?;
    }
    constants(&mut out, "u32", commands)?;
    out += "\n/// `cl_icd_dispatch`.\n#[repr(C)]\n#[derive(Clone, Copy)]\npub(crate) struct Dispatch {\n";
    for name in header.members("_cl_icd_dispatch")? {
        // Newer headers hide the prototypes of Windows and retired extensions, which no hook needs.
        let is_typed = !name.ends_with("KHR") && !name.ends_with("EXT") || name.contains("EGLObj");
        let signature = if is_typed { signature(header, name)? } else { "()".into() };
        writeln!(out, "pub(crate) {name}: Option<unsafe extern \"C\" fn{signature}>,")?;
        if name == LAST_ENTRY {
            break;
        }
    }
    Ok(out + "}\n")
}

fn signature(header: &Header, function: &str) -> Result<String> {
    let (result, parameters) = header.prototype(function)?;
    let parameters: Vec<_> = parameters.iter().map(|c| rust_type(header, c)).collect();
    let result =
        if result == "void" { String::new() } else { format!(" -> {}", rust_type(header, result)) };
    Ok(format!("({}){result}", parameters.join(", ")))
}

/// The Rust for a C declaration. What the layer only passes on is `Opaque`.
fn rust_type(header: &Header, declaration: &str) -> String {
    let mut words = declaration.split([' ', '*']).filter(|word| !["", "const"].contains(word));
    let pointee = match header.resolve(words.next().unwrap_or_default()) {
        _ if declaration.contains('(') => return "Opaque".into(),
        "int" => "i32",
        "unsigned int" => "u32",
        "unsigned long" if declaration.contains("size_t") => "usize",
        "unsigned long" => "u64",
        "char" => "c_char",
        handle if handle.starts_with("struct _cl_") && handle.ends_with('*') => "Handle",
        _ => return "Opaque".into(),
    };
    let pointer = if declaration.contains("const") { "*const " } else { "*mut " };
    pointer.repeat(declaration.matches(['*', '[']).count()) + pointee
}
