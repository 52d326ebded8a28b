#![doc = include_str!("../README.md")]

mod blame;
mod commands;
mod counters;
mod devices;
mod distribution;
mod filter;
mod findings;
mod functions;
mod idle;
mod intervals;
mod layers;
pub mod names;
mod ranks;
mod report;
mod self_time;
mod spans;
mod study;
mod tally;
mod tree;
pub mod units;
mod warnings;

pub use commands::{CallRow, CommandRow};
pub use counters::{CounterRow, Ratio};
pub use devices::DeviceRow;
pub use distribution::Distribution;
pub use filter::{Filter, FilterError, Window};
pub use findings::{Finding, Place};
pub use functions::FunctionRow;
pub use idle::{Cause, Idle, IdlePart};
pub use layers::{LayerGroup, Layers};
pub use ranks::{RankRow, Ranks, Spread};
pub use report::{ExitRow, ProcessRow, Report, SamplingRow};
pub use spans::SpanRow;
pub use tally::Share;
pub use warnings::Warning;
