//! Folds the annotations that a loop names after its counter, such as `IO 10`, `IO 20` and so on.
//!
//! A name cannot tell whether its number counts iterations or stands for a thing, as in `layer 3`.
//! The trace can: things come round again, and iterations do not. So annotations whose names differ
//! only in their numbers are a *family*, and it is folded if it is large and no thread repeats one of
//! its names. Each then keeps the name that it had as a parameter.

use crosscut_trace::{Detail, Id, Label};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::{RangeKind, Timeline};

/// A family with fewer names than this is easy to read as it is.
const LARGE_FAMILY: usize = 20;

/// The word that stands for a number in a family's name.
const ANY_NUMBER: &str = "N";

#[derive(Default)]
struct Family {
    names: HashSet<Id<Label>>,
    has_repeats: bool,
}

pub(crate) fn fold(timeline: &mut Timeline) {
    let folded_labels = folded_labels(timeline);
    let Timeline { builder, threads, .. } = timeline;
    for range in threads.values_mut().flat_map(|events| &mut events.ranges) {
        let Some(&folded) = folded_labels.get(&range.label) else { continue };
        let mut detail = range.detail.map_or_else(Detail::default, |id| builder[id].clone());
        detail.fields.push(("name".into(), builder[range.label].name.clone()));
        range.detail = Some(builder.add(detail));
        range.label = folded;
    }
}

/// For each label that is to be folded, its family's.
fn folded_labels(timeline: &mut Timeline) -> HashMap<Id<Label>, Id<Label>> {
    let mut families = HashMap::<Label, Family>::default();
    for events in timeline.threads.values() {
        let annotations = events.ranges.iter().filter(|range| range.kind == RangeKind::Annotation);
        for (id, count) in annotations.map(|range| range.label).counts() {
            let mut label = timeline.builder[id].clone();
            label.name = without_numbers(&label.name);
            // Any other name is alone in its family, and there can be a million such.
            if !label.name.split(' ').contains(&ANY_NUMBER) {
                continue;
            }
            let family = families.entry(label).or_default();
            family.names.insert(id);
            family.has_repeats |= count > 1;
        }
    }

    families.retain(|_, family| family.names.len() >= LARGE_FAMILY && !family.has_repeats);
    let mut folded_labels = HashMap::default();
    for (label, family) in
        families.into_iter().sorted_by_key(|(_, it)| it.names.iter().min().copied())
    {
        let folded = timeline.builder.add(label);
        folded_labels.extend(family.names.into_iter().map(|name| (name, folded)));
    }
    folded_labels
}

/// `name` with `N` for each word that is a number. Digits inside a word, as in `Conv_3`, stay.
fn without_numbers(name: &str) -> String {
    let is_number = |word: &str| word.trim_start_matches('#').parse::<u64>().is_ok();
    name.split(' ').map(|word| if is_number(word) { ANY_NUMBER } else { word }).join(" ")
}
