//! A program cannot tell from its OpenCL calls that it is being recorded.

use proptest::{collection::vec, prop_assert_eq, test_runner::TestRunner};

use super::{
    platforms::{Platform, scenes},
    programs::opencl,
};

fn random_calls_see_what_they_see_bare(platform: &Platform, cases: u32) {
    let program = opencl("random_calls.c");
    let config =
        proptest::test_runner::Config { max_shrink_iters: 0, ..crosscut_testkit::seeded(cases) };
    let outcome = TestRunner::new(config).run(&vec(0..1 << 20, 1500), |codes| {
        let codes: Vec<String> = codes.iter().map(i32::to_string).collect();
        let command: Vec<&str> = [&program].into_iter().chain(&codes).map(String::as_str).collect();
        let (run, bare) = (platform.record(&command), platform.bare(&command));
        let mut lines = run.stdout.lines().zip(bare.lines()).enumerate();
        prop_assert_eq!(lines.find(|(_, (recorded, bare))| recorded != bare), None);
        prop_assert_eq!(run.stdout.len(), bare.len());
        prop_assert_eq!(run.sum("commands", "count"), run.printed("commands"));
        // Intel's driver accepts a `clEnqueueMarker` that asks for no event.
        prop_assert_eq!(run.sum("commands", "untimed"), run.printed("eventless"), "{}", run.stderr);
        prop_assert_eq!(run.warns("gave them no START"), run.printed("eventless") > 0);
        Ok(())
    });
    // The input is long, and the seed gives it again.
    outcome.unwrap_or_else(|error| panic!("{:.1500}", error.to_string()));
}

#[test]
fn random_calls_see_the_same_codes_properties_references_and_destructors() {
    let platform = Platform::scripted().with("EXACT", "1");
    random_calls_see_what_they_see_bare(&platform, 8);
    random_calls_see_what_they_see_bare(&platform.through_nvidias_loader(), 4);
}

#[test]
fn random_calls_see_the_same_on_pocl() {
    random_calls_see_what_they_see_bare(&Platform::pocl(), 2);
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn random_calls_see_the_same_on_pocl_7() {
    random_calls_see_what_they_see_bare(&Platform::pocl_7(), 2);
}

#[test]
#[ignore = "needs `cargo xtask test --intel`"]
fn random_calls_see_the_same_on_the_intel_runtime() {
    random_calls_see_what_they_see_bare(&Platform::intel(), 2);
}

#[test]
fn a_queue_made_without_profiling_gives_times_only_if_it_does_so_bare() {
    for (platform, status) in [(Platform::pocl(), 7), (Platform::oclgrind(), 0)] {
        let run = platform.play("unprofiled");
        assert_eq!(
            (run.printed("flags"), run.printed("status"), run.tally()),
            (0, status, [1, 0, 0])
        );
        assert_eq!(run.stdout, platform.bare(&[&scenes("queues.c"), "unprofiled"]));
    }
}

#[test]
fn finishing_an_idle_queue_looks_at_no_other() {
    let run = Platform::scripted().play("idle_finish");
    assert_eq!((run.printed("while_finishing"), run.tally()), (0, [10_000, 0, 10_000]));
    assert!(run.printed("while_enqueuing") < 1000, "{}", run.stdout);
}
