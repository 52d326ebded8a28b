//! Why spans lack exact counts.

use std::fmt::Display;

use crosscut_journal::Notice;

#[cold]
pub(crate) fn cannot_count(counter: &str, cause: &dyn Display) -> Notice {
    let message = format!("spans cannot count {counter}: {cause}");
    Notice::new("span-counter-unavailable", message).about(counter).because(cause)
}

#[cold]
pub(crate) fn counts_are_estimates(counter: &str) -> Notice {
    let message = format!(
        "spans' counts of {counter} are estimates, because events took turns on the hardware; \
         count fewer"
    );
    Notice::new("span-counter-estimated", message).about(counter)
}
