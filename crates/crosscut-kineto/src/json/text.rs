//! Turns the bytes between a string's quotes into text.

use std::borrow::Cow;

/// A string's text.
pub(crate) struct Decoded {
    pub(crate) text: String,
    /// Whether JSON would not have allowed its bytes.
    pub(crate) was_invalid: bool,
}

/// A string that is not valid JSON was never escaped, so its bytes are taken as they are.
pub(crate) fn decode(bytes: &[u8]) -> Decoded {
    let raw = String::from_utf8_lossy(bytes);
    let was_utf8 = matches!(raw, Cow::Borrowed(_));
    match serde_json::from_str(&format!("\"{raw}\"")) {
        Ok(text) => Decoded { text, was_invalid: !was_utf8 },
        Err(_) => Decoded { text: raw.into(), was_invalid: true },
    }
}

/// As [`decode`], for text with file paths. `src\train.py` is valid JSON, but does not mean a tab.
pub(crate) fn decode_path(bytes: &[u8]) -> Decoded {
    let decoded = decode(bytes);
    if decoded.text.contains(char::is_control) {
        return Decoded { text: String::from_utf8_lossy(bytes).into(), was_invalid: true };
    }
    decoded
}

/// A value on one line and without quotes, however the file was laid out: `[[2, 3], [long int]]`.
pub(crate) fn compact(value: &[u8]) -> String {
    let mut line = Vec::with_capacity(value.len());
    let mut in_string = false;
    for &byte in value {
        match byte {
            b'"' => in_string = !in_string,
            b',' if !in_string => line.extend(b", "),
            ..=b' ' if !in_string => {}
            _ => line.push(byte),
        }
    }
    String::from_utf8_lossy(&line).into()
}
