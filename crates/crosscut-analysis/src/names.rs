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

/// A file's name without its folder, with the line if it is known: `solver.c:41`.
pub fn file_line(path: &str, line: Option<u32>) -> String {
    let file = path.rsplit('/').next().unwrap_or(path);
    line.map_or_else(|| file.into(), |line| format!("{file}:{line}"))
}

#[cfg(test)]
mod tests {
    use super::short;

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
