//! Two ranges that overlap without nesting. Run it under `crosscut record`.

use crosscut_ranges::{Label, begin, end};

fn main() {
    let ranges = ["download", "decode"].map(|name| begin(Label::new(name), None));
    for range in ranges.into_iter().flatten() {
        std::thread::sleep(std::time::Duration::from_millis(10));
        end(range);
    }
}
