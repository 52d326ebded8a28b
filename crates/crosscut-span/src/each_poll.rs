//! Charges a future to a span, poll by poll.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use crate::{__private, Span, backend::Site};

pin_project_lite::pin_project! {
    /// An `async fn` would hold the future twice, and so double at each level of nesting.
    struct EachPoll<F> {
        #[pin]
        future: F,
        site: &'static Site,
        is_counted: bool,
    }
}

#[doc(hidden)]
pub fn span_each_poll<F: Future>(
    site: &'static Site,
    future: F,
) -> impl Future<Output = F::Output> {
    EachPoll { future, site, is_counted: false }
}

impl<F: Future> Future for EachPoll<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let span = if *this.is_counted {
            Span::new(this.site.resume())
        } else {
            __private::span(this.site)
        };
        *this.is_counted |= span.open.is_recorded();
        this.future.poll(context)
    }
}
