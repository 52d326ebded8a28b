//! PAPI as C sees it.

#[allow(missing_docs)]
mod generated;

pub use generated::*;
