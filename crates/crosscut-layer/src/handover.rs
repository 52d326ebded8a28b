//! Journals the commands that a program reports itself, where no agent is there to see them.

use crosscut_journal::{Class, CommandId, Device, Journal, Loss, Outcome, Stream, with_stream};
use crosscut_opencl::{CommandType, EventTimes, ProfilingCommand};

use crate::{
    cl::CL_COMMAND_NDRANGE_KERNEL,
    queue::Queue,
    sites::{Request, at_site},
};

/// One of the program's OpenCL queues, whose commands it reports itself.
pub struct HandedQueue(Option<(&'static Journal, Queue)>);

/// A command that is counted, and stays untimed until it is told how it ended.
#[derive(Debug)]
#[must_use = "the command stays untimed unless `finished` is called"]
pub struct HandedCommand(Option<(&'static Journal, CommandId)>);

impl HandedQueue {
    /// A queue that writes to `journal`, or with `None` one that only makes the calls.
    #[doc(hidden)]
    pub fn new(journal: Option<&'static Journal>, device: &str) -> Self {
        // The coarsest step among real drivers' clocks.
        let device =
            Device { name: device.into(), identity: 0, resolution_ns: 1000, is_host: false };
        let description = crosscut_journal::Queue { device, out_of_order: false };
        Self(
            journal.map(|journal| (journal, Queue::described(journal.new_queue_id(), description))),
        )
    }

    /// Runs `enqueue`, which should launch the kernel of this name and do nothing else.
    pub fn launch<T, E>(
        &self,
        kernel: &str,
        enqueue: impl FnOnce() -> Result<T, E>,
    ) -> Result<(T, HandedCommand), E> {
        let request = Request::new("launch", Class::Kernel, Some(CL_COMMAND_NDRANGE_KERNEL));
        self.enqueue(&Request { kernel_name: Some(kernel), ..request }, enqueue)
    }

    /// Runs `enqueue`, which should enqueue one transfer of this type and do nothing else.
    pub fn transfer<T, E>(
        &self,
        kind: CommandType,
        enqueue: impl FnOnce() -> Result<T, E>,
    ) -> Result<(T, HandedCommand), E> {
        self.enqueue(&Request::new("transfer", Class::Transfer, Some(kind.0)), enqueue)
    }

    fn enqueue<T, E>(
        &self,
        request: &Request<'_>,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Result<(T, HandedCommand), E> {
        let Some((journal, queue)) = &self.0 else { return Ok((call()?, HandedCommand(None))) };
        let id = at_site(journal, request, Some(queue), Stream::enqueue);
        let result = call();
        match id {
            Some(_) => _ = with_stream(journal, |stream| stream.returned(result.is_err())),
            None => journal.lose(Loss::Command, result.is_ok().into()),
        }
        Ok((result?, HandedCommand(id.map(|id| (*journal, id)))))
    }
}

impl HandedCommand {
    /// Gives it the times of its event.
    pub fn finished(self, times: EventTimes) {
        self.end(Outcome::Times(ProfilingCommand::ALL.map(|stage| times[stage].0)));
    }

    /// Says that the device gave it up.
    pub fn failed(self) {
        self.end(Outcome::Failed);
    }

    fn end(self, outcome: Outcome) {
        self.0.and_then(|(journal, id)| with_stream(journal, |stream| stream.outcome(id, outcome)));
    }
}
