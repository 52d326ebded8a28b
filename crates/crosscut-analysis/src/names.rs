//! Names of code, cut down to what a person needs.

use std::borrow::Cow;

/// A function's name without its parameters, and with `<…>` for any long template arguments.
pub fn short(name: &str) -> Cow<'_, str> {
    if name.len() <= 40 {
        return name.into();
    }
    let bare = name.trim_start_matches("void ").trim_end_matches(" const");
    let (mut short, mut depth, mut opened_at) = (String::new(), 0usize, 0);
    for (at, c) in bare.char_indices() {
        // A group that opens a path segment, as in `<T as Trait>::f`, is part of the name.
        let follows_name = bare[..at].ends_with(|c: char| c.is_alphanumeric() || "_>".contains(c));
        match c {
            '<' | '(' if depth > 0 => depth += 1,
            '<' | '(' if follows_name && !short.ends_with("operator") => {
                depth = 1;
                opened_at = at;
            }
            '>' if depth == 1 => {
                short.push_str(if at - opened_at <= 12 { &bare[opened_at..=at] } else { "<…>" });
                depth = 0;
            }
            '>' | ')' if depth > 0 => depth -= 1,
            _ if depth == 0 => short.push(c),
            _ => {}
        }
    }
    if depth == 0 { short.into() } else { name.into() }
}

/// A kernel's name in at most `width` characters.
///
/// Many kernels are one template, and differ only in the first of its arguments. So a name that is
/// too long loses its return type, its parameters and its namespaces, and then its end.
pub fn kernel(name: &str, width: usize) -> Cow<'_, str> {
    if name.chars().count() <= width {
        return name.into();
    }
    let name = name.replace("(anonymous namespace)::", "");
    let bare = without_namespaces(without_signature(&name));
    if bare.chars().count() <= width {
        return bare.into();
    }
    // A name that is no template, such as one of Triton's or cuBLAS's, differs at both ends.
    let tail = if bare.contains('<') { 0 } else { width / 3 };
    let head = bare.chars().take(width.saturating_sub(tail + 1));
    head.chain(['…']).chain(bare.chars().skip(bare.chars().count() - tail)).collect()
}

/// What lies between a function's return type and its parameters.
pub(crate) fn without_signature(name: &str) -> &str {
    let (mut angles, mut parentheses) = (0usize, 0usize);
    let mut start = 0;
    for (at, c) in name.char_indices() {
        match c {
            '(' if angles == 0 && parentheses == 0 && at > start => return &name[start..at],
            '(' => parentheses += 1,
            ')' => parentheses = parentheses.saturating_sub(1),
            // In parentheses, an angle bracket can be a comparison.
            '<' if parentheses == 0 => angles += 1,
            '>' if parentheses == 0 => angles = angles.saturating_sub(1),
            ' ' if angles == 0 && parentheses == 0 => start = at + 1,
            _ => {}
        }
    }
    name
}

fn without_namespaces(name: &str) -> String {
    let mut bare = String::new();
    for piece in name.split_inclusive("::") {
        let Some(before) = piece.strip_suffix("::") else {
            bare.push_str(piece);
            continue;
        };
        let kept = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        // What follows a call or a template, as in `f()::{lambda}`, stays joined to it.
        bare.push_str(if kept.len() == before.len() { piece } else { kept });
    }
    bare
}

/// A file's name without its folder, with the line if it is known: `solver.c:41`.
pub fn file_line(path: &str, line: Option<u32>) -> String {
    let file = path.rsplit('/').next().unwrap_or(path);
    line.map_or_else(|| file.into(), |line| format!("{file}:{line}"))
}

#[cfg(test)]
mod tests {
    use super::{kernel, short};

    #[test]
    fn a_long_kernel_keeps_what_tells_it_from_others() {
        for (name, expected) in [
            ("void ns::fill<float>(float*)", "void ns::fill<float>(float*)"),
            (
                "void at::native::(anonymous namespace)::each<4, at::native::Add<c10::Half> >(int)",
                "each<4, Add<Half> >",
            ),
            (
                "void at::each<128, at::copy(at::Iterator&)::{lambda()#3}, at::Array<char*, 2> >(int)",
                "each<128, copy(Iterator&)::{l…",
            ),
            ("std::enable_if<((8)>(0)), void>::type ops::norm<half, 8>(half*)", "norm<half, 8>"),
            ("sm90_xmma_gemm_bf16bf16_bf16f32_tn_tilesize128x64", "sm90_xmma_gemm_bf16…size128x64"),
        ] {
            assert_eq!(kernel(name, 30), expected);
        }
    }

    #[test]
    fn long_names_lose_only_their_arguments() {
        for (name, expected) in [
            ("step(int)", "step(int)"),
            ("void blas::fill<float>(std::vector<float>&) const", "blas::fill<float>"),
            ("blas::Axpy<std::complex<float> >::run(unsigned long, float)", "blas::Axpy<…>::run"),
            ("(anonymous namespace)::blur(float const*, float*)", "(anonymous namespace)::blur"),
            (
                "<image::Pipeline as core::ops::Drop>::drop",
                "<image::Pipeline as core::ops::Drop>::drop",
            ),
        ] {
            assert_eq!(short(name), expected);
        }
    }
}
