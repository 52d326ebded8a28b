//! Merges of generated ranks.

mod clocks;
mod content;
mod job;
mod refusals;
mod warnings;
