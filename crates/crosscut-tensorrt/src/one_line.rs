//! The inspector's text form, which gives each layer a line.

use crate::{error::Fault, layer_info::Described, log::Line};

/// The layers that `lines` list. They may do so more than once.
pub(crate) fn find(lines: &[Line<'_>]) -> Result<Option<Vec<Described>>, Fault> {
    let is_title = |line: &Line<'_>| line.text.trim_start_matches("[TRT] ") == "Layers:";
    if !lines.iter().any(is_title) {
        let layers = Vec::from_iter(lines.iter().filter_map(|line| detailed(line.text)));
        return Ok((!layers.is_empty()).then_some(layers));
    }
    let mut found = None;
    for block in lines.chunk_by(|_, next| !is_title(next)).filter(|block| is_title(&block[0])) {
        let Some(layers) = listing(&block[0], &block[1..])? else { continue };
        if found.as_ref().is_some_and(|first| *first != layers) {
            return Err(Fault::SecondRun(block[0].number, "engine's layers"));
        }
        found = Some(layers);
    }
    Ok(found)
}

/// The layers that follow `title`.
fn listing(title: &Line<'_>, rest: &[Line<'_>]) -> Result<Option<Vec<Described>>, Fault> {
    // The listing is one message, so only its title has the logger's prefix.
    let ends = |line: &Line<'_>| {
        line.level.is_some() || ["Bindings:", "I/O Tensors:"].contains(&line.text)
    };
    let listed = match rest.iter().position(ends) {
        Some(end) => &rest[..end],
        // Nothing but the prefix marks this as trtexec's, and not some other text.
        None if title.level.is_none() && !rest.iter().any(|l| detailed(l.text).is_some()) => {
            return Ok(None);
        }
        None => {
            let cause = "begins a list of layers that is cut short before \"Bindings:\"";
            return Err(Fault::Line(title.number, cause));
        }
    };
    let layer =
        |line: &Line<'_>| detailed(line.text).unwrap_or_else(|| Described::named(line.text));
    Ok(Some(listed.iter().map(layer).collect()))
}

/// Reads `Name: NAME, LayerType: TYPE, KEY: VALUE, …`, in which nothing is quoted.
fn detailed(line: &str) -> Option<Described> {
    let line = line.strip_prefix("Name: ")?;
    let (name, rest) = line.split_at(line.find(", LayerType: ")?);
    let mut fields = Vec::<(String, String)>::new();
    let mut depth = 0_usize;
    for piece in rest.split(", ").skip(1) {
        let is_key = |key: &str| depth == 0 && key.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match piece.split_once(':').filter(|(key, _)| is_key(key)) {
            Some((key, value)) => fields.push((key.into(), value.trim_start().into())),
            None => fields.last_mut()?.1.extend([", ", piece]),
        }
        depth += piece.matches(['[', '{']).count();
        depth = depth.saturating_sub(piece.matches([']', '}']).count());
    }
    Some(Described::detailed(name, fields))
}
