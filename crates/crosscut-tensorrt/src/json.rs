//! Turns what trtexec prints as JSON into JSON.

/// How trtexec begins a profile's row. Programs that save the file again space it otherwise.
const BEFORE_RAW_NAME: &str = r#", { "name" : "#;
const AFTER_RAW_NAME: &str = r#"", "timeMs" : "#;

/// Escapes names that were printed raw, and makes `nan` and `inf` null. Lines keep their numbers.
pub(crate) fn repair(mut rest: &str) -> String {
    let mut json = String::with_capacity(rest.len());
    while let Some(at) = rest.find(|c: char| c == '"' || c.is_ascii_alphabetic()) {
        json.push_str(&rest[..at]);
        rest = match rest[at..].strip_prefix('"') {
            Some(text) => raw_name(text, &mut json).unwrap_or_else(|| string(text, &mut json)),
            None => word(&rest[at..], &mut json),
        };
    }
    json + rest
}

/// Each of these copies one token from the front of `text`, and returns what follows it.
fn raw_name<'a>(text: &'a str, json: &mut String) -> Option<&'a str> {
    let row = json.ends_with(BEFORE_RAW_NAME).then(|| text.split(BEFORE_RAW_NAME).next())??;
    let name = &row[..row.rfind(AFTER_RAW_NAME)?];
    json.push_str(&serde_json::Value::from(name.replace("\r\n", "\n")).to_string());
    json.extend(name.matches('\n'));
    Some(&text[name.len() + 1..])
}

fn string<'a>(text: &'a str, json: &mut String) -> &'a str {
    let mut chars = text.chars();
    json.push('"');
    while let Some(c) = chars.next() {
        match c {
            // The separators in a layer's `Metadata`.
            '\u{1e}' | '\u{1f}' => json.push_str(&format!("\\u{:04x}", u32::from(c))),
            '\\' => json.extend([c].into_iter().chain(chars.next())),
            _ => json.push(c),
        }
        if c == '"' {
            break;
        }
    }
    chars.as_str()
}

fn word<'a>(text: &'a str, json: &mut String) -> &'a str {
    let end = text.find(|c: char| !c.is_ascii_alphabetic() && !"()".contains(c));
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    if is_not_finite(word) {
        json.truncate(json.strip_suffix('-').unwrap_or(json).len());
        json.push_str("null");
    } else {
        json.push_str(word);
    }
    rest
}

/// Whether this is how C++ on Linux or Windows, or Python, prints a number that is not finite.
pub(crate) fn is_not_finite(word: &str) -> bool {
    let word = word.strip_prefix('-').unwrap_or(word);
    ["nan", "nan(ind)", "inf", "infinity"].iter().any(|known| word.eq_ignore_ascii_case(known))
}
