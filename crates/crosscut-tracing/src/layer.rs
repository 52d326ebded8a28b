//! Turns each entry into a `tracing` span into a range.

use std::thread::{self, ThreadId};

use crosscut_ranges::{Label, SpanId, describe, is_on, wants_fields};
use tracing_core::{Event, Subscriber, span};
use tracing_subscriber::{Layer, layer::Context, registry::LookupSpan};

use crate::fields::Fields;

/// The layer that [`layer`] makes.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CrosscutLayer;

/// A layer to add to a `tracing_subscriber` registry. It does nothing while nothing records.
pub fn layer() -> CrosscutLayer {
    CrosscutLayer
}

#[derive(Default)]
struct State {
    fields: Fields,
    is_counted: bool,
    /// Threads can be in one span at once, and one thread more than once.
    entered: Vec<(ThreadId, Option<SpanId>)>,
}

fn with_state<S, T>(
    id: &span::Id,
    context: &Context<'_, S>,
    change: impl FnOnce(&'static str, &mut State) -> T,
) -> Option<T>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    let span = is_on().then(|| context.span(id))??;
    let mut extensions = span.extensions_mut();
    if extensions.get_mut::<State>().is_none() {
        extensions.insert(State::default());
    }
    Some(change(span.name(), extensions.get_mut()?))
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for CrosscutLayer {
    fn on_new_span(
        &self,
        attributes: &span::Attributes<'_>,
        id: &span::Id,
        context: Context<'_, S>,
    ) {
        self.on_record(id, &span::Record::new(attributes.values()), context);
    }

    fn on_record(&self, id: &span::Id, values: &span::Record<'_>, context: Context<'_, S>) {
        if wants_fields() {
            // A value's `Debug` may use this span, so it runs before the span is locked.
            let mut given = Fields::default();
            values.record(&mut given);
            with_state(id, &context, |_, state| {
                state.fields.0.retain(|(name, _)| given.0.iter().all(|(newer, _)| newer != name));
                state.fields.0.append(&mut given.0);
            });
        }
    }

    fn on_enter(&self, id: &span::Id, context: Context<'_, S>) {
        with_state(id, &context, |name, state| {
            let open =
                if state.is_counted { crosscut_ranges::resume } else { crosscut_ranges::begin };
            let range = open(Label::new(name), None);
            if range.is_some() && !state.fields.0.is_empty() {
                describe(|| state.fields.0.clone());
            }
            state.is_counted |= range.is_some();
            state.entered.push((thread::current().id(), range));
        });
    }

    fn on_exit(&self, id: &span::Id, context: Context<'_, S>) {
        with_state(id, &context, |_, state| {
            let here = thread::current().id();
            let place = state.entered.iter().rposition(|(thread, _)| *thread == here)?;
            crosscut_ranges::end(state.entered.remove(place).1?)
        });
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Fields::default();
        if wants_fields() {
            event.record(&mut fields);
        }
        if crosscut_ranges::mark(Label::new(event.metadata().name()), None).is_some() {
            describe(|| fields.0);
        }
    }
}
