//! `crosscut-peers PEER COUNT`: times that many spans of a peer, and fails unless it recorded them.
//!
//! Each gets its cheapest form of span. What it does at the end, outside the loop, is not timed.

use std::{
    fs,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::{Context, Result, bail, ensure};
use crosscut_benches::time_loop;
use fastrace::{collector, prelude::*};
use tracing_subscriber::prelude::*;

/// Peers that hand spans over in batches get this many in each.
const BATCH: u64 = 1000;

static REPORTED: AtomicU64 = AtomicU64::new(0);

fn main() -> Result<()> {
    let [_, peer, count] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: crosscut-peers PEER COUNT")
    };
    let count = count.parse()?;
    let recorded = match peer.as_str() {
        "tracy-client" => tracy(count)?,
        "puffin" => puffin(count),
        "measureme" => measureme(count)?,
        "fastrace" => fastrace(count),
        "tracing-chrome" => chrome(count)?,
        _ => bail!("there is no peer called {peer}"),
    };
    ensure!(recorded >= count, "{peer} recorded {recorded} of {count} spans");
    Ok(())
}

/// With no viewer Tracy keeps two items of 32 bytes for each span, which is all that can be checked.
fn tracy(count: u64) -> Result<u64> {
    let resident_bytes = || {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let kib =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
        kib.trim().parse::<u64>().ok().map(|kib| kib * 1024)
    };
    let (client, before) = (tracy_client::Client::start(), resident_bytes());
    time_loop(count, || drop(client.clone().span(tracy_client::span_location!("step"), 0)));
    let (after, before) =
        resident_bytes().zip(before).context("cannot read this process's size")?;
    // Its queue has room for the first few from the start.
    Ok((after - before + (8 << 20)) / 64)
}

fn puffin(count: u64) -> u64 {
    puffin::set_scopes_on(true);
    puffin::GlobalProfiler::lock().add_sink(Box::new(|frame| {
        _ = REPORTED.fetch_add(frame.meta().num_scopes as u64, Relaxed)
    }));
    let frame = || puffin::profile_scope_custom!("frame");
    let (mut outer, mut done) = (frame(), 0_u64);
    time_loop(count, || {
        drop(puffin::profile_scope_custom!("step"));
        done += 1;
        if done.is_multiple_of(BATCH) {
            outer = None;
            puffin::GlobalProfiler::lock().new_frame();
            outer = frame();
        }
    });
    drop(outer);
    puffin::GlobalProfiler::lock().new_frame();
    REPORTED.load(Relaxed)
}

fn measureme(count: u64) -> Result<u64> {
    let profiler = measureme::Profiler::new("peer").map_err(anyhow::Error::from_boxed)?;
    let name = profiler.alloc_string("step");
    time_loop(count, || {
        drop(profiler.start_recording_interval_event(name, measureme::EventId::from_label(name), 0))
    });
    drop(profiler);
    Ok(fs::metadata("peer.mm_profdata")?.len() / size_of::<measureme::RawEvent>() as u64)
}

fn fastrace(count: u64) -> u64 {
    struct Counting;
    impl collector::Reporter for Counting {
        fn report(&mut self, spans: Vec<SpanRecord>) {
            REPORTED.fetch_add(spans.len() as u64, Relaxed);
        }
    }
    fastrace::set_reporter(Counting, collector::Config::default());
    let enter = || {
        let root = Span::root("frame", SpanContext::random());
        Some((root.set_local_parent(), root))
    };
    let (mut root, mut done) = (enter(), 0_u64);
    time_loop(count, || {
        drop(LocalSpan::enter_with_local_parent("step"));
        done += 1;
        if done.is_multiple_of(BATCH) {
            root = None;
            root = enter();
        }
    });
    drop(root);
    fastrace::flush();
    REPORTED.load(Relaxed)
}

fn chrome(count: u64) -> Result<u64> {
    let (layer, guard) = tracing_chrome::ChromeLayerBuilder::new()
        .file("peer.json")
        .include_locations(false)
        .build();
    tracing_subscriber::registry().with(layer).init();
    time_loop(count, || drop(tracing::info_span!("step").entered()));
    drop(guard);
    Ok(fs::read_to_string("peer.json")?.matches(r#""ph":"E""#).count() as u64)
}
