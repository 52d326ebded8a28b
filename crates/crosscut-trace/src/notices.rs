//! The notices that reading a trace can add to it.

use crate::Notice;

/// `first` names the first part that was skipped, as in `section CUDA`.
pub(crate) fn newer_parts(first: &str) -> Notice {
    let message = format!(
        "left out the parts of this trace that a later release added (the first is {first}); \
         upgrade Crosscut to see them"
    );
    Notice::new("newer-trace", message).about(first)
}
