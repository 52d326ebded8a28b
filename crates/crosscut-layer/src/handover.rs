//! Journals the commands that a program reports itself, where no agent is there to see them.

use crosscut_capture::{self as capture, KernelName, Operation, Queue};
use crosscut_journal::{Class, CommandId, Device, Journal, Outcome};
use crosscut_opencl::{CommandType, EventTimes};

use crate::times::timed;

/// The coarsest step among real drivers' clocks.
const RESOLUTION_NS: u64 = 1000;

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
        let device = Device {
            name: device.into(),
            identity: 0,
            resolution_ns: RESOLUTION_NS,
            is_host: false,
        };
        Self(journal.map(|journal| (journal, Queue::new(Some(journal), device, false))))
    }

    /// Runs `enqueue`, which should launch the kernel of this name and do nothing else.
    ///
    /// # Errors
    ///
    /// That of `enqueue`. No command is then counted.
    pub fn launch<T, E>(
        &self,
        kernel: &str,
        enqueue: impl FnOnce() -> Result<T, E>,
    ) -> Result<(T, HandedCommand), E> {
        let kernel = KernelName::new(kernel.into());
        let operation = Operation {
            kind: "NDRANGE_KERNEL",
            kernel: Some(&kernel),
            ..Operation::new("launch", Class::Kernel)
        };
        self.enqueue(&operation, enqueue)
    }

    /// Runs `enqueue`, which should enqueue one transfer of this type and do nothing else.
    ///
    /// # Errors
    ///
    /// That of `enqueue`. No command is then counted.
    pub fn transfer<T, E>(
        &self,
        kind: CommandType,
        enqueue: impl FnOnce() -> Result<T, E>,
    ) -> Result<(T, HandedCommand), E> {
        let mut operation = Operation::new("transfer", Class::Transfer);
        operation.kind = kind.name().unwrap_or(operation.function);
        self.enqueue(&operation, enqueue)
    }

    fn enqueue<T, E>(
        &self,
        operation: &Operation<'_>,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Result<(T, HandedCommand), E> {
        let Some((journal, queue)) = &self.0 else { return Ok((call()?, HandedCommand(None))) };
        let id = capture::begin_enqueue(journal, operation, queue);
        let result = call();
        capture::end_enqueue(journal, id, result.is_ok());
        Ok((result?, HandedCommand(id.map(|id| (*journal, id)))))
    }
}

impl HandedCommand {
    /// Gives it the times of its event.
    pub fn finished(self, times: EventTimes) {
        self.end(timed(times));
    }

    /// Says that the device gave it up.
    pub fn failed(self) {
        self.end(Outcome::Failed);
    }

    fn end(self, outcome: Outcome) {
        if let Some((journal, id)) = self.0 {
            capture::outcome(journal, id, outcome);
        }
    }
}
