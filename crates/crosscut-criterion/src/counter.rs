//! Measures benchmarks by a counter.

use std::cell::RefCell;

use criterion::{
    Throughput,
    measurement::{Measurement, ValueFormatter},
};
use crosscut_counters::{Event, ThreadCounters};

/// A measurement that counts one event on the thread that made it.
pub struct Counter {
    counters: RefCell<ThreadCounters>,
    /// Criterion's units live for ever: the event alone, for each byte, and for each element.
    units: [&'static str; 3],
}

/// An event that does not exist, or that this machine cannot count.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CounterError(String);

impl Counter {
    /// Counts `event`, by perf's name for it or by PAPI's.
    pub fn new(event: &str) -> Result<Self, CounterError> {
        let counters = ThreadCounters::open(&[
            Event::lookup(event).map_err(|why| CounterError(why.to_string()))?
        ]);
        if let Some(why) = counters.unavailable(0) {
            return Err(CounterError(format!("cannot count {event}: {why}")));
        }
        let units = ["", "/byte", "/element"].map(|per| &*format!("{event}{per}").leak());
        Ok(Self { counters: counters.into(), units })
    }
}

impl Measurement for Counter {
    type Intermediate = u64;
    type Value = u64;

    fn start(&self) -> u64 {
        let mut count = [None];
        self.counters.borrow_mut().read(&mut count);
        // A measurement cannot fail, and 0 would be a lie.
        count[0].unwrap_or_else(|| panic!("{} can no longer be counted", self.units[0]))
    }

    fn end(&self, at_start: u64) -> u64 {
        self.start() - at_start
    }

    fn add(&self, one: &u64, other: &u64) -> u64 {
        one + other
    }

    fn zero(&self) -> u64 {
        0
    }

    fn to_f64(&self, count: &u64) -> f64 {
        *count as f64
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        self
    }
}

impl ValueFormatter for Counter {
    fn scale_values(&self, _typical: f64, _values: &mut [f64]) -> &'static str {
        self.units[0]
    }

    fn scale_throughputs(
        &self,
        _typical: f64,
        throughput: &Throughput,
        values: &mut [f64],
    ) -> &'static str {
        let (amount, unit) = match *throughput {
            Throughput::Bits(bits) => (bits as f64 / 8.0, self.units[1]),
            Throughput::Bytes(bytes) | Throughput::BytesDecimal(bytes) => {
                (bytes as f64, self.units[1])
            }
            Throughput::Elements(elements) | Throughput::ElementsAndBytes { elements, .. } => {
                (elements as f64, self.units[2])
            }
        };
        values.iter_mut().for_each(|value| *value /= amount);
        unit
    }

    fn scale_for_machines(&self, _values: &mut [f64]) -> &'static str {
        self.units[0]
    }
}
