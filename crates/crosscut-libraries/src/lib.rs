#![doc = include_str!("../README.md")]

const SYSTEM: &[&str] = &[
    "libc",
    "ld",
    "libm",
    "libmvec",
    "libpthread",
    "libdl",
    "librt",
    "libstdc++",
    "libc++",
    "libc++abi",
    "libgcc_s",
    "libstd",
    "libffi",
];
const VDSO: &str = "[vdso]";

/// Whether `file` is one of these shared libraries. After its name may come a version, a word size,
/// or a part such as `-devices-pthread`.
pub fn is_one_of(file: &str, libraries: &[&str]) -> bool {
    let Some((stem, _)) = file.split_once(".so") else { return false };
    let ends_name = |rest: &str| ["", "32", "64"].contains(&rest) || rest.starts_with(['-', '.']);
    libraries.iter().any(|library| stem.strip_prefix(library).is_some_and(ends_name))
}

/// Whether `file` is Python, such as `python`, `python3.13t` or `libpython3.11.so.1.0`.
pub fn is_python(file: &str) -> bool {
    let stem = file.split_once(".so").map_or(file, |(stem, _)| stem);
    let version = stem.strip_prefix("libpython").or_else(|| stem.strip_prefix("python"));
    let is_part_of_version = |c: char| c.is_ascii_digit() || ".dmt".contains(c);
    version.is_some_and(|version| version.chars().all(is_part_of_version))
}

/// Whether `file` is Java's virtual machine.
pub fn is_jvm(file: &str) -> bool {
    is_one_of(file, &["libjvm"])
}

/// Whether `file` runs a language such as Python or Java.
pub fn is_interpreter(file: &str) -> bool {
    is_python(file) || is_jvm(file)
}

/// Whether `file` is a standard library, the dynamic linker or an interpreter.
pub fn is_system(file: &str) -> bool {
    is_one_of(file, SYSTEM) || file == VDSO || is_interpreter(file)
}
