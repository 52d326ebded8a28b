//! Safe PAPI bindings.

pub mod raw;
