//! What spans do to a program that nothing records.

use std::{
    error::Error,
    fmt::Display,
    pin::pin,
    task::{Context, Poll, Waker},
};

use crosscut_span::{Span, instrument, mark, span};

fn block_on<T>(future: impl Future<Output = T> + Send) -> Poll<T> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}

#[instrument]
async fn parse(text: &str) -> Result<Box<dyn Display + Send>, Box<dyn Error + Send + Sync>> {
    Ok(Box::new(text.parse::<u8>()?))
}

#[instrument(name = "opaque")]
async fn opaque<T: Display>(value: T) -> impl Display {
    value
}

#[instrument]
fn first(items: &mut [u8]) -> Option<&mut u8> {
    let (first, _) = items.split_first_mut()?;
    Some(first)
}

#[test]
fn instrumented_functions_return_what_they_did() {
    assert_eq!(block_on(parse("7")).map(|r| r.unwrap().to_string()), Poll::Ready("7".into()));
    assert_eq!(block_on(parse("x")).map(|r| r.is_err()), Poll::Ready(true));
    assert_eq!(block_on(opaque(1.5)).map(|r| r.to_string()), Poll::Ready("1.5".into()));
    assert_eq!(first(&mut [3]), Some(&mut 3));
}

#[test]
fn names_and_fields_are_neither_evaluated_nor_moved() {
    let (name, evaluated) = (String::from("kept"), std::cell::Cell::new(0));
    let text = || evaluated.replace(evaluated.get() + 1).to_string();
    let _spans = (span!(text()), span!("fixed", field = text()), span!(name, own = name));
    mark!(text(), field = text());
    mark!(name);
    assert_eq!((name.as_str(), evaluated.get()), ("kept", 0));
}

#[test]
fn instrumenting_a_future_does_not_double_it() {
    #[instrument]
    async fn holds_a_kilobyte() -> u8 {
        let bytes = [1; 1024];
        std::future::ready(()).await;
        std::hint::black_box(bytes)[0]
    }
    assert!((1024..1100).contains(&size_of_val(&holds_a_kilobyte())));
}

#[test]
fn a_guard_is_one_word_or_none() {
    let is_enabled = cfg!(all(feature = "enabled", target_os = "linux"));
    assert_eq!(size_of::<Span>(), if is_enabled { 8 } else { 0 });
}
