//! Gives each timed layer its description.

use std::collections::{HashMap, VecDeque};

use crosscut_trace::{Builder, Detail, Layer};

use crate::{layer_info::Described, notices, profile::Profile};

/// The inspector's layers or else the build log's. Where the inspector gives only a layer's name,
/// the log gives the rest.
pub(crate) fn with_built(
    inspected: Option<Vec<Described>>,
    built: Option<Vec<Described>>,
) -> Option<Vec<Described>> {
    let Some(inspected) = inspected else { return built };
    let mut built = by_name(built.unwrap_or_default());
    let complete = |layer: Described| match layer.kind {
        Some(_) => layer,
        None => built.get_mut(layer.name.trim()).and_then(VecDeque::pop_front).unwrap_or(layer),
    };
    Some(inspected.into_iter().map(complete).collect())
}

/// Where a name repeats, every file has its layers in the order that they run.
fn by_name(layers: Vec<Described>) -> HashMap<String, VecDeque<Described>> {
    let mut by_name = HashMap::<_, VecDeque<_>>::new();
    for layer in layers {
        by_name.entry(layer.name.trim().into()).or_default().push_back(layer);
    }
    by_name
}

/// Adds every layer of the profile, whether or not it is described.
pub(crate) fn add_timed(builder: &mut Builder, profile: Profile, described: Vec<Described>) {
    profile.doubts().into_iter().for_each(|notice| builder.notice(notice));
    let (timed, listed) = (profile.rows.len(), described.len());
    let mut by_name = by_name(described);
    let mut matched = 0;
    for row in profile.rows {
        let found = by_name.get_mut(row.name.trim()).and_then(VecDeque::pop_front);
        matched += usize::from(found.is_some());
        let layer = add(builder, Described { name: row.name, ..found.unwrap_or_default() });
        layer.iterations = profile.iterations;
        layer.total_ns = row.total_ns;
        layer.median_ns = row.median_ns;
    }
    if listed > 0 && (matched < timed || matched < listed) {
        let is_explained = matched == timed && profile.from_table;
        builder.notice(notices::unmatched(matched, timed, listed, is_explained));
    }
}

pub(crate) fn add(builder: &mut Builder, described: Described) -> &mut Layer {
    let Described { name, kind, precision, parameters } = described;
    let mut layer = Layer::new(if name.is_empty() { "[layer]".into() } else { name });
    // TensorRT names the ones that it inserts itself; up to version 7, in the second way.
    layer.is_reformat = kind.as_deref() == Some("Reformat")
        || layer.name.starts_with("Reformatting CopyNode")
        || layer.name.contains("put reformatter");
    layer.kind = kind;
    layer.precision = precision.map(Into::into);
    layer.detail = (!parameters.is_empty()).then(|| {
        let mut detail = Detail::default();
        detail.fields = parameters;
        builder.add(detail)
    });
    let id = builder.add(layer);
    &mut builder[id]
}
