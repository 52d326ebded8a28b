//! Journals the calls of an imaginary device API. Run it under `crosscut record`.

use crosscut_capture::{self as capture, KernelName, Operation, Queue};
use crosscut_journal::{Class, Device, DeviceTimes, Outcome, monotonic_ns};

fn main() {
    let Some(journal) = capture::recording() else {
        return eprintln!("nothing is recording; run this under \"crosscut record\"");
    };
    let device = Device { name: "Imaginary".into(), identity: 0, resolution_ns: 1, is_host: false };
    let queue = Queue::new(Some(journal), device, false);
    let kernel = KernelName::new("saxpy".into());
    let launch = Operation {
        kind: "KERNEL",
        kernel: Some(&kernel),
        ..Operation::new("fakeLaunch", Class::Kernel)
    };

    for _ in 0..10 {
        let command = capture::begin_enqueue(journal, &launch, &queue);
        let now = monotonic_ns();
        capture::end_enqueue(journal, command, true);

        let wait = Operation::new("fakeWait", Class::Wait);
        capture::host_call(Some(journal), &wait, None, std::thread::yield_now);
        capture::awaited(journal, command);
        let times = DeviceTimes { queued: now, submit: now, start: now, end: monotonic_ns() };
        command.inspect(|&command| capture::outcome(journal, command, Outcome::Times(times)));
    }
}
