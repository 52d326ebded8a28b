//! The notices that reading a trace can add to it.

use crate::{Notice, OTHER_KERNELS, OTHER_SPANS};

/// `first` names the first part that was skipped, as in `section CUDA`.
pub(crate) fn newer_parts(first: &str) -> Notice {
    let message = format!(
        "left out the parts of this trace that a later release added (the first is {first}); \
         upgrade Crosscut to see them"
    );
    Notice::new("newer-trace", message).about(first)
}

pub(crate) fn names_condensed(spans: u64, kernels: u64) -> Notice {
    let kinds = [(spans, "span", OTHER_SPANS), (kernels, "kernel", OTHER_KERNELS)];
    let kinds = kinds.into_iter().filter(|&(count, ..)| count > 0);
    let kinds = kinds.map(|(count, kind, name)| format!("{count} {kind} names as {name}"));
    let message = format!(
        "there are too many names to tell apart, so the cheapest are taken together: {}; narrow to a \
         time or a span to see others, or read the lists of spans and commands in JSON, which have all",
        Vec::from_iter(kinds).join(" and ")
    );
    Notice::new("names-condensed", message)
        .with_figure("spans", spans)
        .with_figure("kernels", kernels)
}

pub(crate) fn parameters_condensed(count: u64) -> Notice {
    let message = format!(
        "there are too many sets of parameters to hold, so the cheapest {count} keep only their sizes; \
         narrow to a time to see others, or export to Parquet, which has all"
    );
    Notice::new("parameters-condensed", message).with_figure("count", count)
}
