//! PAPI as C sees it.
//!
//! [`PapiOption::to_raw`](crate::PapiOption::to_raw) and
//! [`PapiOption::from_raw`](crate::PapiOption::from_raw) convert to and from the union.

mod decode;
mod encode;
#[allow(missing_docs)]
mod generated;
#[cfg(all(test, feature = "linked"))]
mod header_check;
mod layout;
mod text;
#[allow(missing_docs, non_camel_case_types, reason = "these are the names in papi.h")]
mod types;

pub use encode::{RawOption, Target};
pub use generated::*;
pub(crate) use layout::EventInfoBuffer;
pub use layout::Layout;
pub(crate) use text::{from_array, from_pointer};
pub use types::*;
