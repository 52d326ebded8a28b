//! The part of the host's clock that a trace covers.

/// The most that a trace's times can be.
pub(crate) const LONGEST_NS: u64 = 1 << 55;

/// Times on the host's clock. The trace's time 0 is `from_ns`.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub(crate) from_ns: u64,
    pub(crate) to_ns: u64,
    /// Nothing that was recorded can have happened after this. A command can end after `to_ns`.
    pub(crate) horizon_ns: u64,
}

impl Window {
    pub(crate) fn contains(self, ns: u64) -> bool {
        (self.from_ns..=self.to_ns).contains(&ns)
    }

    /// The trace's time for `ns`, or for the nearest moment that it covers.
    pub(crate) fn clip(self, ns: u64) -> u64 {
        ns.clamp(self.from_ns, self.to_ns) - self.from_ns
    }
}
