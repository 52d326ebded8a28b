//! Shortens text to a number of characters.

/// At most `width` characters, without the middle: both ends of a long name tell it from others.
pub(crate) fn cut(text: &str, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.into();
    }
    let head = width / 2;
    text.chars()
        .take(head)
        .chain(['…'])
        .chain(text.chars().skip(length + head + 1 - width))
        .collect()
}

/// At most `width` characters of a phrase, whose start says most.
pub(crate) fn cut_end(text: &str, width: usize) -> String {
    if text.chars().count() <= width {
        return text.into();
    }
    text.chars().take(width - 1).chain(['…']).collect()
}
