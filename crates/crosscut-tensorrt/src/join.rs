//! Gives each timed layer its description.

use std::collections::{HashMap, VecDeque};

use crosscut_trace::{Detail, Layer, Trace};

use crate::{layer_info::Described, profile::Profile};

/// Adds every layer of the profile, whether or not it is described.
pub(crate) fn add_timed(trace: &mut Trace, profile: Profile, described: Vec<Described>) {
    trace.run.warnings.extend(profile.doubts());
    let (timed, listed) = (profile.rows.len(), described.len());
    // Where a name repeats, both files have its layers in the order that they run.
    let mut by_name = HashMap::<String, VecDeque<Described>>::new();
    for layer in described {
        by_name.entry(layer.name.trim().into()).or_default().push_back(layer);
    }
    let mut matched = 0;
    for row in profile.rows {
        let found = by_name.get_mut(row.name.trim()).and_then(VecDeque::pop_front);
        matched += usize::from(found.is_some());
        let layer = add(trace, Described { name: row.name, ..found.unwrap_or_default() });
        (layer.iterations, layer.total_ns, layer.median_ns) =
            (profile.iterations, row.total_ns, row.median_ns);
    }
    if listed > 0 && (matched < timed || matched < listed) {
        let cause = if matched == timed && profile.from_table {
            "the table in a log omits layers that took no time"
        } else {
            "the files seem to be from different builds; export both from one engine"
        };
        trace.run.warnings.push(format!(
            "{matched} of {timed} profiled layers matched the layer information, which lists \
             {listed}: {cause}. Every time is kept, and the {} listed without one are left out",
            listed - matched
        ));
    }
}

pub(crate) fn add(trace: &mut Trace, described: Described) -> &mut Layer {
    let Described { name, kind, precision, parameters } = described;
    let mut layer = Layer::new(if name.is_empty() { "[layer]".into() } else { name });
    // TensorRT names the ones that it inserts itself; up to version 7, in the second way.
    layer.is_reformat = kind.as_deref() == Some("Reformat")
        || layer.name.starts_with("Reformatting CopyNode")
        || layer.name.contains("put reformatter");
    (layer.kind, layer.precision) = (kind, precision.map(Into::into));
    layer.detail = (!parameters.is_empty()).then(|| {
        let mut detail = Detail::default();
        detail.fields = parameters;
        trace.details.push(detail)
    });
    let id = trace.layers.push(layer);
    &mut trace.layers[id]
}
