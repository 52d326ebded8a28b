//! What every step of assembly adds to.

use crosscut_trace::Builder;

use crate::{
    damage::Losses, details::Details, devices::Devices, process_table::ProcessTable,
    scratch::Scratch, spool::Spool, symbolizer::Symbolizer,
};

/// The trace so far, and the means to find its rows by what the journal calls them.
#[derive(Default)]
pub(crate) struct Tables {
    pub(crate) builder: Builder,
    pub(crate) processes: ProcessTable,
    pub(crate) symbolizer: Symbolizer,
    pub(crate) details: Details,
    pub(crate) devices: Devices,
    pub(crate) losses: Losses,
    pub(crate) scratch: Scratch,
    pub(crate) spool: Spool,
}
