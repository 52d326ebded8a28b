//! A device API that is not OpenCL gets the same analysis, through `crosscut-capture` alone.

#[path = "../../../../crosscut-capture/examples/fake_api.rs"]
mod fake_api;

use super::recorded::record_self;

#[test]
fn the_example_s_commands_are_timed_awaited_and_charged_to_its_stack() {
    let run = record_self(&[], fake_api::main).succeeded();
    assert_eq!((run.tally(), run.number("commands", "saxpy", "count")), ([10, 0, 0], 10));
    assert_eq!(run.list("devices")[0]["name"], "Imaginary");
    assert_eq!(run.trace().events.dependencies.len(), 10);
    let [(stack, _)] = &run.folded("device")[..] else { panic!("the launches have one stack") };
    assert!(stack.ends_with("fake_api::launch_and_wait;saxpy"), "{stack}");
}
