//! Demangles the names of Fortran's procedures.
//!
//! Only the forms that no C function would have are changed. A procedure outside any module is just
//! its name with an underscore, which is also how C calls it, and stays so.

/// Such as `module::procedure`, if `symbol` is one of a Fortran compiler's.
pub(crate) fn demangle(symbol: &str) -> Option<String> {
    let is_name = |name: &str| {
        let is_part = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "_.".contains(c);
        name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_part)
    };
    let gfortran = || symbol.strip_prefix("__")?.split_once("_MOD_");
    let intel = || symbol.strip_suffix('_')?.split_once("_mp_");
    let flang = || symbol.strip_prefix("_QM")?.split_once('P');
    let (module, procedure) = gfortran().or_else(intel).or_else(flang)?;
    (is_name(module) && is_name(procedure)).then(|| format!("{module}::{procedure}"))
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn each_compiler_s_form_gives_the_same_name_and_c_s_names_stay() {
        for symbol in ["__heat_2d_MOD_step", "heat_2d_mp_step_", "_QMheat_2dPstep"] {
            assert_eq!(demangle(symbol).as_deref(), Some("heat_2d::step"), "{symbol}");
        }
        for symbol in ["dgemm_", "__kmp_fork_call", "gmp_mp_add", "__FLAG_MOD_x"] {
            assert_eq!(demangle(symbol), None, "{symbol}");
        }
    }
}
