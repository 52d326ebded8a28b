//! Fields as text.

use std::fmt::Debug;

use tracing_core::field::{Field, Visit};

#[derive(Default)]
pub(crate) struct Fields(pub(crate) Vec<(String, String)>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.retain(|(name, _)| name != field.name());
        self.0.push((field.name().into(), value.into()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
