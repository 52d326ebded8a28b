//! `crosscut diff`.

use crosscut_testkit::script::{Script, US};

use crate::{
    scripted::{find, parse},
    support::Sandbox,
};

/// `a` and `b` are two runs of one program; in `slow`, `blur` takes twice as long.
fn runs() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, seed, factor) in [("a", 7, 1), ("b", 11, 1), ("slow", 13, 2)] {
        let trace = Script::run(|s| {
            for n in 0..100 {
                s.launch("blur", factor * (100 + n * seed % 40) * US);
                s.launch("sharpen", (900 + seed + n * seed % 200) * US);
            }
            s.finish();
        });
        trace.save(sandbox.path(name)).unwrap();
    }
    sandbox
}

#[test]
fn two_runs_of_one_program_pass() {
    assert!(runs().stdout(&["diff", "a", "b", "--fail-above", "25"]).contains("passed"));
}

#[test]
fn a_doubled_kernel_exits_1_and_is_named_in_text_and_json() {
    let sandbox = runs();
    let failing = |extra: &[&str]| {
        let args = [&["diff", "a", "slow", "--fail-above", "25%"], extra].concat();
        let output = sandbox.crosscut(&args).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(failing(&[]).contains("regression: blur went from"));
    let diff = parse(&failing(&["--json"]));
    let (blur, sharpen) =
        (find(&diff["commands"], "name", "blur"), find(&diff["commands"], "name", "sharpen"));
    assert!(diff["failed"] == true && blur["regression"] == true && sharpen["regression"] == false);
    assert!(sandbox.stdout(&["diff", "a", "slow"]).contains("slower  blur"));
    assert!(sandbox.stdout(&["diff", "slow", "a", "--fail-above", "25"]).contains("faster  blur"));
}

#[test]
fn wall_time_that_grew_is_mentioned_and_fails_its_own_threshold() {
    let sandbox = Sandbox::new();
    for (name, builds) in [("once", 1), ("often", 40)] {
        let trace = Script::run(|s| {
            (0..builds).for_each(|_| s.call("compile", |s| s.build(1, 10_000 * US)));
            s.launch("k", 90_000 * US);
            s.finish();
        });
        trace.save(sandbox.path(name)).unwrap();
    }
    let passed = sandbox.stdout(&["diff", "once", "often", "--fail-above", "25"]);
    assert!(passed.contains("but wall time grew 390%, from 100 ms to 490 ms"), "{passed}");
    let position = |words| passed.find(words).unwrap_or_else(|| panic!("{words}: {passed}"));
    assert!(position("new  repeated-build") < position("clBuildProgram  (count 1 to 40)"));

    let failed =
        sandbox.crosscut(&["diff", "once", "often", "--fail-wall-above", "25"]).output().unwrap();
    assert_eq!(failed.status.code(), Some(1));
    assert!(String::from_utf8(failed.stdout).unwrap().contains("regression: wall time went from"));
    assert!(
        sandbox.stdout(&["diff", "often", "once", "--fail-wall-above", "25"]).contains("passed")
    );
}

#[test]
fn a_threshold_that_could_never_fail_is_refused() {
    for threshold in ["NaN", "inf", "lots"] {
        assert!(
            runs().error(&["diff", "a", "slow", "--fail-above", threshold]).contains("percentage")
        );
    }
}
