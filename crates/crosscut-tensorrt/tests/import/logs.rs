//! The table that `--dumpProfile` prints.

use crate::*;

const PREFIX: &str = "[01/02/2025-03:04:08] [I]";

#[test]
fn a_log_gives_its_table_its_command_and_its_device() {
    let trace = import(&[LOG, TIMES]);
    assert_eq!(totals(&trace), [10_000_000, 60_000_000, 5_000_000, 25_000_000]);
    let layer = &trace.layers.rows()[3];
    assert_eq!(
        (&*layer.name, layer.iterations, layer.median_ns),
        ("pool 2", Some(200), Some(120_000))
    );
    assert_eq!(trace.run.command, ["trtexec", "--loadEngine=tiny.plan", "--dumpProfile"]);
    assert_eq!(trace.devices.rows()[0].name, "Test GPU");
    assert_eq!(trace.run.warnings, [""; 0]);
}

#[test]
fn a_table_reads_the_same_however_it_was_pasted() {
    let interrupted = format!("quantize\n[01/02/2025-03:04:08] [W] hot\n{PREFIX} [TRT] freed\n");
    for pasted in [
        LOG.replace(PREFIX, ""),
        LOG.replace(PREFIX, "[I]"),
        LOG.replace(PREFIX, &format!("> job-7 | {PREFIX}")),
        LOG.replace('\n', "  \n\n"),
        LOG.replace("   ", "\t"),
        LOG.replace(' ', "\u{a0}"),
        LOG.replace('\n', "\r"),
        LOG.replace("quantize\n", &interrupted),
        format!("It is slow:\n```\n{LOG}```\n"),
    ] {
        assert_eq!(import(&[&pasted]).layers, import(&[LOG]).layers, "{pasted}");
    }
}

#[test]
fn earlier_releases_put_the_name_first_and_may_lack_the_median() {
    let version_8 = "=== Profile (4 iterations ) ===
           Layer   Time (ms)   Avg. Time (ms)   Median Time (ms)   Time %
        pool 2 3        8.00           2.0000             1.9000    100.0
           Total        8.00           2.0000             1.9000    100.0";
    let version_7 = "=== Profile (4 iterations ) ===
           Layer   Time (ms)   Avg. Time (ms)   Time %
        pool 2 3        8.00             2.00    100.0
           Total        0.00             0.00     -nan
           Total        8.00             2.00    100.0";
    let rows = |log| column(&import(&[log]), |l| (l.name.clone(), l.total_ns, l.median_ns));
    assert_eq!(rows(version_8), [("pool 2 3".into(), Some(8_000_000), Some(1_900_000))]);
    assert_eq!(
        rows(version_7),
        [("pool 2 3".into(), Some(8_000_000), None), ("Total".into(), Some(0), None)]
    );
}

#[test]
fn a_row_dropped_from_the_table_is_noticed() {
    let log = String::from_iter(LOG.split_inclusive('\n').filter(|line| !line.contains("conv1")));
    assert_warns(&import(&[&log]), "add up to 40.00 ms, but its Total is 100.00 ms");
}

#[test]
fn layers_that_the_table_omits_are_not_blamed_on_another_build() {
    assert_warns(&import(&[LOG, LAYERS]), "omits layers that took no time");
}
