//! Totals of imported network layers.

use std::cmp::Reverse;

use crosscut_trace::{Layer, Trace};
use itertools::Itertools;
use serde::Serialize;

use crate::{
    Distribution, SpanRow,
    tally::{first_alike, sum_measured},
};

/// An imported network as a whole. Each layer is also a [`SpanRow`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Layers {
    /// How many layers it has.
    pub count: u64,
    /// How many times it ran.
    pub iterations: Option<u64>,
    /// The time of all layers over all iterations.
    pub device_ns: Option<u64>,
    /// The part of that in layers that only convert between tensor formats.
    pub reformat_ns: Option<u64>,
    /// The layers by type; empty if no type is known.
    pub by_type: Vec<LayerGroup>,
    /// The layers by precision; empty if no precision is known.
    pub by_precision: Vec<LayerGroup>,
}

/// The layers of one type or precision.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LayerGroup {
    /// The type or precision; `None` for the layers of which it is not known.
    pub name: Option<String>,
    /// How many layers have it.
    pub count: u64,
    /// Their time over all iterations.
    pub device_ns: Option<u64>,
}

pub(crate) fn layers(trace: &Trace) -> Option<Layers> {
    let all = trace.layers.rows();
    let device_ns = time_of(all);
    let reformats_known = all.iter().any(|layer| layer.is_reformat || layer.kind.is_some());
    (!all.is_empty()).then(|| Layers {
        count: all.len() as u64,
        iterations: iterations_of(all),
        device_ns,
        reformat_ns: (reformats_known && device_ns.is_some())
            .then(|| time_of(all.iter().filter(|layer| layer.is_reformat)).unwrap_or(0)),
        by_type: groups(all, |layer| &layer.kind),
        by_precision: groups(all, |layer| &layer.precision),
    })
}

pub(crate) fn as_spans(trace: &Trace) -> impl Iterator<Item = SpanRow> {
    alike(trace.layers.rows(), |layer| &layer.name).map(|layers| SpanRow {
        name: layers[0].name.clone(),
        count: iterations_of(layers.iter().copied()),
        device_ns: time_of(layers.iter().copied()),
        layer_type: common(&layers, |layer| &layer.kind),
        precision: common(&layers, |layer| &layer.precision),
        distribution: Distribution {
            median_ns: layers[0].median_ns.filter(|_| layers.len() == 1),
            ..Distribution::default()
        },
        ..SpanRow::default()
    })
}

fn common(layers: &[&Layer], field: fn(&Layer) -> &Option<String>) -> Option<String> {
    layers.iter().map(|layer| field(layer)).all_equal_value().ok()?.clone()
}

fn groups(all: &[Layer], key: fn(&Layer) -> &Option<String>) -> Vec<LayerGroup> {
    if all.iter().all(|layer| key(layer).is_none()) {
        return Vec::new();
    }
    let group = |layers: Vec<&Layer>| LayerGroup {
        name: key(layers[0]).clone(),
        count: layers.len() as u64,
        device_ns: time_of(layers),
    };
    let mut groups: Vec<_> = alike(all, key).map(group).collect();
    groups.sort_by_key(|group| Reverse((group.device_ns, group.count)));
    groups
}

fn alike<K: std::hash::Hash + Eq>(
    all: &[Layer],
    key: fn(&Layer) -> &K,
) -> impl Iterator<Item = Vec<&Layer>> {
    let mut groups = vec![Vec::new(); all.len()];
    for (layer, first) in all.iter().zip(first_alike(all, key)) {
        groups[first].push(layer);
    }
    groups.into_iter().filter(|group| !group.is_empty())
}

fn time_of<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Option<u64> {
    sum_measured(layers.into_iter().map(|layer| layer.total_ns))
}

fn iterations_of<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Option<u64> {
    layers.into_iter().filter_map(|layer| layer.iterations).max()
}
