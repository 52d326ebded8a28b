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
    /// A second event on every thread, which writes to those rings too.
    substitutes: Vec<Counter>,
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
            let Some(counter) = open(event, cpu, tid)? else { continue };
            // SAFETY: the descriptor is the counter's, which is alive.
            let descriptor = unsafe { BorrowedFd::borrow_raw(counter.as_raw_fd()) };
            match &ring {
                // Running out of locked memory is not the refusal that its `EPERM` suggests.
                None => ring = Some(counter.sampled(ring_bytes).or(Err(Errno::NOMEM))?),
                Some(ring) => {
                    send_output(&counter, ring)?;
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

    /// Opens a second event, which must be disabled and have records like the first's. `cpus` are
    /// those of the rings.
    pub(crate) fn add_substitute(
        &mut self,
        event: &mut Builder<'_>,
        cpus: &[usize],
        threads: &[u32],
    ) -> io::Result<()> {
        let mut substitutes = Vec::new();
        for (ring, &cpu) in self.rings.iter().zip(cpus) {
            for &tid in threads {
                let Some(counter) = open(event, cpu, tid)? else { continue };
                send_output(&counter, ring)?;
                substitutes.push(counter);
            }
        }
        self.substitutes = substitutes;
        Ok(())
    }

    pub(crate) fn set_enabled(&mut self, is_on: bool) {
        let own = self.rings.iter_mut().map(|ring| ring.as_counter_mut());
        own.chain(&mut self.others).for_each(|counter| set_enabled(counter, is_on));
    }

    pub(crate) fn set_substitute_enabled(&mut self, is_on: bool) {
        self.substitutes.iter_mut().for_each(|counter| set_enabled(counter, is_on));
    }
}

/// `None` if the thread has ended.
fn open(event: &mut Builder<'_>, cpu: usize, tid: u32) -> io::Result<Option<Counter>> {
    match event.one_cpu(cpu).observe_pid(tid.cast_signed()).build() {
        Err(error) if Errno::from_io_error(&error) == Some(Errno::SRCH) => Ok(None),
        opened => opened.map(Some),
    }
}

fn send_output(counter: &Counter, ring: &perf_event::Sampler) -> io::Result<()> {
    // SAFETY: both descriptors are live perf events.
    match unsafe { perf_event_open_sys::ioctls::SET_OUTPUT(counter.as_raw_fd(), ring.as_raw_fd()) }
    {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn set_enabled(counter: &mut Counter, is_on: bool) {
    // This fails only for a descriptor that is not a perf event.
    let _ = if is_on { counter.enable() } else { counter.disable() };
}
