//! One perf event on every thread of a target, with a ring buffer for each CPU.
//!
//! The kernel lets children inherit a mapped event only if it is tied to one CPU.

use std::{
    io,
    os::fd::{AsRawFd, BorrowedFd, OwnedFd},
};

use perf_event::{Builder, Counter};
use rustix::{event::epoll, io::Errno};

#[derive(Default)]
pub(crate) struct Rings {
    pub(crate) rings: Vec<perf_event::Sampler>,
    /// The events of the other threads, which write to those rings.
    others: Vec<Counter>,
}

impl Rings {
    /// Opens `event` for `threads` on `cpu`. Threads that have ended are left out.
    pub(crate) fn add_cpu(
        &mut self,
        event: &mut Builder<'_>,
        cpu: usize,
        threads: &[u32],
        ring_bytes: usize,
        alarm: &OwnedFd,
    ) -> io::Result<()> {
        let mut ring: Option<perf_event::Sampler> = None;
        for &tid in threads {
            let counter = match event.one_cpu(cpu).observe_pid(tid.cast_signed()).build() {
                Err(error) if Errno::from_io_error(&error) == Some(Errno::SRCH) => continue,
                opened => opened?,
            };
            // SAFETY: the descriptor is the counter's, which is alive.
            let descriptor = unsafe { BorrowedFd::borrow_raw(counter.as_raw_fd()) };
            match &ring {
                // Running out of locked memory is not the refusal that its `EPERM` suggests.
                None => ring = Some(counter.sampled(ring_bytes).or(Err(Errno::NOMEM))?),
                Some(ring) => {
                    // SAFETY: both descriptors are live perf events.
                    if unsafe {
                        perf_event_open_sys::ioctls::SET_OUTPUT(
                            counter.as_raw_fd(),
                            ring.as_raw_fd(),
                        )
                    } != 0
                    {
                        return Err(io::Error::last_os_error());
                    }
                    self.others.push(counter);
                }
            }
            // Only edges, because an event whose thread has ended stays readable.
            epoll::add(
                alarm,
                descriptor,
                epoll::EventData::new_u64(0),
                epoll::EventFlags::IN | epoll::EventFlags::ET,
            )?;
        }
        self.rings.push(ring.ok_or(Errno::SRCH)?);
        Ok(())
    }

    pub(crate) fn set_enabled(&mut self, is_on: bool) {
        for counter in
            self.rings.iter_mut().map(|ring| ring.as_counter_mut()).chain(&mut self.others)
        {
            // This fails only for a descriptor that is not a perf event.
            let _ = if is_on { counter.enable() } else { counter.disable() };
        }
    }
}
