//! A journal that is too large for memory gives the same trace.

use crosscut_assemble::Overflow;
use crosscut_journal::{Record, RunState};
use crosscut_trace::Trace;

use crate::script::{PID, Script};

/// Each list of rows needs more pages than it may keep.
const ROUNDS: u64 = 12_000;

/// One thread launches and waits inside spans. Another reads the times, and ends the outermost span.
fn long_run() -> Script {
    let mut script = Script::new();
    let (outermost, commands) = script.thread(PID, |thread| {
        let outermost = thread.begin("run");
        let mut commands = Vec::new();
        for round in 0..ROUNDS {
            let step = thread.at(8 * round).begin("step");
            let command = thread.enqueue(1);
            thread.record(&Record::Awaited(commands.last().map(|&(earlier, _)| earlier)));
            thread.wait_until(8 * round + 6, Some(1));
            thread.end(step);
            commands.push((command.id, command));
        }
        (outermost, commands)
    });
    script.thread(PID + 1, |thread| {
        for (round, (_, command)) in (0..).zip(commands) {
            thread.at(8 * round + 6).ran(command, 8 * round + 3, 8 * round + 5);
        }
        thread.at(8 * ROUNDS).end(outermost);
    });
    let switches = (0..ROUNDS)
        .flat_map(|round| [(8 * round + 3, RunState::Blocked), (8 * round + 6, RunState::Running)]);
    script.switches(PID, &Vec::from_iter(switches));
    script
}

#[test]
fn rows_and_events_that_went_through_files_come_out_the_same() {
    let in_memory = long_run().trace();
    assert_eq!(in_memory.events.commands.len() as u64, ROUNDS);
    assert!(in_memory.events.thread_states.len() as u64 > ROUNDS);

    let folder = tempfile::tempdir().unwrap();
    let mut overflow = Overflow::new(folder.path());
    overflow.row_bytes = 0;
    overflow.most_events = Some(5000);
    let assembled = long_run().assemble_with(Some(overflow));
    assert!(assembled.trace.events.commands.is_empty());
    let file = assembled.spooled.unwrap().complete(&assembled.trace).unwrap();
    assert!(Trace::read(file).unwrap() == in_memory);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
