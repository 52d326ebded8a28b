//! Picks the fields that are imported out of one event.
//!
//! This is the whole list of them. Nothing else of an event can reach a trace.

use crate::json::{Scanner, Stop};

/// The bytes of a field's value; empty if the event lacks it.
pub(crate) type Field<'a> = &'a [u8];

#[derive(Default)]
pub(crate) struct Event<'a> {
    pub(crate) phase: Field<'a>,
    pub(crate) category: Field<'a>,
    pub(crate) name: Field<'a>,
    pub(crate) pid: Field<'a>,
    pub(crate) tid: Field<'a>,
    pub(crate) start_us: Field<'a>,
    pub(crate) duration_us: Field<'a>,
    /// What the two ends of a flow share.
    pub(crate) flow_id: Field<'a>,
    pub(crate) args: Args<'a>,
}

#[derive(Default)]
pub(crate) struct Args<'a> {
    pub(crate) correlation: Field<'a>,
    pub(crate) device: Field<'a>,
    pub(crate) stream: Field<'a>,
    pub(crate) bytes: Field<'a>,
    pub(crate) grid: Field<'a>,
    pub(crate) block: Field<'a>,
    pub(crate) registers: Field<'a>,
    pub(crate) shared_memory: Field<'a>,
    /// Operators are numbered as they begin.
    pub(crate) operator_number: Field<'a>,
    /// Above 0 in a backward operator.
    pub(crate) forward_thread: Field<'a>,
    pub(crate) shapes: Field<'a>,
    pub(crate) types: Field<'a>,
    pub(crate) call_stack: Field<'a>,
    /// A process's or a thread's name, in a metadata event.
    pub(crate) name: Field<'a>,
}

impl<'a> Event<'a> {
    pub(crate) fn scan(scanner: &mut Scanner<'a>) -> Result<Self, Stop> {
        let mut event = Self::default();
        scanner.object(|scanner, key| {
            if key == b"args" && scanner.peek()? == b'{' {
                return event.args.scan(scanner);
            }
            let value = scanner.value()?;
            match key {
                b"ph" => event.phase = value,
                b"cat" => event.category = value,
                b"name" => event.name = value,
                b"pid" => event.pid = value,
                b"tid" => event.tid = value,
                b"ts" => event.start_us = value,
                b"dur" => event.duration_us = value,
                b"id" => event.flow_id = value,
                _ => {}
            }
            Ok(())
        })?;
        Ok(event)
    }
}

impl<'a> Args<'a> {
    fn scan(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Stop> {
        scanner.object(|scanner, key| {
            let value = scanner.value()?;
            match key {
                b"correlation" => self.correlation = value,
                b"device" => self.device = value,
                b"stream" => self.stream = value,
                b"bytes" => self.bytes = value,
                b"grid" => self.grid = value,
                b"block" => self.block = value,
                b"registers per thread" => self.registers = value,
                b"shared memory" => self.shared_memory = value,
                b"External id" => self.operator_number = value,
                b"Fwd thread id" => self.forward_thread = value,
                b"Input Dims" => self.shapes = value,
                b"Input type" => self.types = value,
                b"Call stack" => self.call_stack = value,
                b"name" => self.name = value,
                _ => {}
            }
            Ok(())
        })
    }
}
