//! Journals the calls of an imaginary device API. Run it under `crosscut record`.

use crosscut_capture::{self as capture, KernelName, Operation, Queue};
use crosscut_journal::{Class, Device, DeviceTimes, Outcome, monotonic_ns};

pub(crate) fn main() {
    let device = Device { name: "Imaginary".into(), identity: 0, resolution_ns: 1, is_host: false };
    let queue = Queue::new(crosscut_journal::current(), device, false);
    let kernel = KernelName::new("saxpy".into());
    for _ in 0..10 {
        launch_and_wait(&queue, &kernel);
    }
}

/// This device's clock is the host's. Any other would do.
fn device_ns() -> u64 {
    monotonic_ns()
}

fn launch_and_wait(queue: &Queue, kernel: &KernelName) {
    // Ask at every call, since recording can pause. A real hook would still call the driver.
    let Some(journal) = capture::recording() else { return };
    let launch = Operation {
        kind: "KERNEL",
        kernel: Some(kernel),
        ..Operation::new("fakeLaunch", Class::Kernel)
    };
    let command = capture::begin_enqueue(journal, &launch, queue);
    let queued = device_ns();
    capture::end_enqueue(journal, command, true);

    let wait = Operation::new("fakeWait", Class::Wait);
    let ((), is_journalled) =
        capture::host_call(Some(journal), &wait, None, std::thread::yield_now);
    if is_journalled {
        capture::awaited(journal, command);
    }
    if let Some(command) = command {
        let times = DeviceTimes { queued, submit: queued, start: queued, end: device_ns() };
        capture::outcome(journal, command, Outcome::Times(times));
    }
}
