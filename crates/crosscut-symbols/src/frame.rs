//! The answer to a look-up.

use crate::fortran;

/// What compilers append to the name of a function's specialised copy or outlined part.
const CLONE_SUFFIXES: [&str; 7] =
    ["cold", "constprop", "isra", "llvm", "localalias", "lto_priv", "part"];

/// A place in a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The function's demangled name.
    pub name: String,
    /// The source file of the place.
    pub file: Option<String>,
    /// Its line. In a frame that has another inlined into it, this is the line of that call.
    pub line: Option<u32>,
    /// The source file that defines the function, if the debug information says. It differs from
    /// `file` where the function holds code from a header.
    pub function_file: Option<String>,
}

impl Frame {
    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), file: None, line: None, function_file: None }
    }
}

/// The name of a symbol's function in the source: demangled, with no version or clone suffix.
pub(crate) fn source_name(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    let unversioned = symbol.split('@').next().unwrap_or_default();
    let mut name = unversioned;
    while let Some(original) = without_clone_suffix(name) {
        name = original;
    }
    fortran::demangle(name)
        .unwrap_or_else(|| addr2line::demangle_auto(name.into(), None).into_owned())
}

fn without_clone_suffix(name: &str) -> Option<&str> {
    let unnumbered = match name.rsplit_once('.')? {
        (rest, number) if number.bytes().all(|byte| byte.is_ascii_digit()) => rest,
        _ => name,
    };
    let (original, suffix) = unnumbered.rsplit_once('.')?;
    CLONE_SUFFIXES.contains(&suffix).then_some(original)
}

#[cfg(test)]
mod tests {
    use super::source_name;

    #[test]
    fn copies_of_a_function_share_its_name() {
        for symbol in ["solve.cold", "solve.part.0.isra.12", "solve.llvm.8841", "solve@@LIB_2.1"] {
            assert_eq!(source_name(symbol.as_bytes()), "solve");
        }
        assert_eq!(source_name(b"_Z5solvei.constprop.0"), "solve(int)");
    }

    #[test]
    fn other_dotted_names_stay_whole() {
        for symbol in ["main._omp_fn.0", "runtime.mallocgc", "main.run.func1.2"] {
            assert_eq!(source_name(symbol.as_bytes()), symbol);
        }
    }
}
