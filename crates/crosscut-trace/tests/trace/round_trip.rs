//! What is written is what is read, now and from every released version.

use crosscut_trace::*;
use proptest::{collection::vec, option::of, prelude::*};

use crate::{
    everything::{GOLDEN, GOLDEN_FILES, everything, everything_of_format_1, with},
    framing::{sections, written},
};

#[test]
fn each_format_s_golden_file_reads_as_it_was_written() {
    let [first, second] = GOLDEN_FILES.map(|file| Trace::read(file).unwrap());
    assert_eq!(first, everything_of_format_1());
    assert_eq!(second, everything());
    assert_eq!(Trace::read(written(&first).as_slice()).unwrap(), first);
}

#[test]
fn later_fields_leave_the_serde_shape_of_released_types_alone() {
    let trace = everything();
    let released = sections(GOLDEN_FILES[0]).into_iter().find(|it| &it.tag == b"RUN ").unwrap();
    let run = with(trace.run, |run| run.warnings.truncate(1));
    assert_eq!(postcard::to_stdvec(&run).unwrap(), released.payload);
    let command = trace.events.commands.iter().nth(3).unwrap();
    let plain = Command::new(command.site, command.enqueue_ns, command.return_ns, command.outcome);
    assert_eq!(postcard::to_stdvec(&command), postcard::to_stdvec(&plain));
}

/// Compressed bytes may change with zstd's release; what they hold may not.
#[test]
fn today_s_writer_gives_the_golden_file_s_sections() {
    assert_eq!(sections(&written(&everything())), sections(GOLDEN));
}

#[test]
fn the_format_page_lists_every_section_of_the_golden_file() {
    let page = crosscut_testkit::workspace().join("docs/trace-format.md");
    let page = std::fs::read_to_string(page).unwrap();
    let sections = sections(GOLDEN);
    assert_eq!(sections.len(), 13 + 8 + 3);
    for tag in sections.iter().map(|section| section.tag) {
        assert!(page.contains(&format!("| `{}", tag.trim_ascii().escape_ascii())), "{tag:?}");
    }
}

#[test]
fn events_are_encoded_as_the_format_page_says() {
    let mut trace = everything();
    trace.events.readings = [(100, 7), (99, 300)]
        .map(|(ns, value)| Reading::new(Id::at(1), ns, value))
        .into_iter()
        .collect();
    let found = sections(&written(&trace)).into_iter().find(|it| &it.tag == b"READ").unwrap();
    let columns = [&[2, 0, 0, 0, 1, 1][..], &[3, 0, 0, 0, 0xc8, 1, 1], &[3, 0, 0, 0, 7, 0xac, 2]];
    assert_eq!(found.payload, columns.concat());
    let description =
        [&2u32.to_le_bytes()[..], [0b111u64, 99, 100].map(u64::to_le_bytes).as_flattened()]
            .concat();
    assert_eq!(found.description, description);
}

#[test]
fn tables_and_series_larger_than_a_section_survive_even_when_they_are_all_alike() {
    let mut trace = everything();
    let times = (0..250_000).map(|step| step * 1000);
    trace.events.samples = times.clone().map(|ns| Sample::new(Id::at(0), ns)).collect();
    for _ in 0..1500 {
        trace.labels.push(Label::new("x".repeat(1000)));
    }
    let file = written(&trace);
    for split in [b"SMPL", b"LABL"] {
        assert_eq!(sections(&file).iter().filter(|it| &it.tag == split).count(), 2);
    }
    let mut read = Trace::read(file.as_slice()).unwrap();
    assert!(read.labels == trace.labels);
    read.events.samples.push(Sample::new(Id::at(0), 7));
    assert!(read.events.samples.iter().map(|sample| sample.time_ns).eq(times.chain([7])));
}

#[test]
fn a_row_too_large_to_read_is_not_written() {
    let trace = with(Trace::default(), |trace| trace.run.command = vec!["x".repeat(65 << 20)]);
    assert!(trace.write(std::io::sink()).unwrap_err().to_string().contains("64 MiB"));
}

/// Times in order, near each other or years apart.
fn times<const N: usize>() -> impl Strategy<Value = [u64; N]> {
    let time = prop_oneof![0..5000_u64, 0..=1_u64 << 56];
    prop::array::uniform(time).prop_map(|times| with(times, |times| times.sort_unstable()))
}

fn command() -> impl Strategy<Value = Command> {
    (0..3_usize, times(), times(), 0..6_u8).prop_map(|(site, [enqueue, back], at, shape)| {
        let [queued, submit, start, end] = at;
        let stages = with(Stages::new(start, end), |stages| {
            stages.queued_ns = (shape & 1 == 1).then_some(queued);
            stages.submit_ns = (shape & 2 == 2).then_some(submit);
        });
        let outcome = match shape {
            4 => Outcome::Untimed,
            5 => Outcome::Failed,
            _ => Outcome::Timed(stages),
        };
        Command::new(Id::at(site), enqueue, back, outcome)
    })
}

fn span() -> impl Strategy<Value = Span> {
    let (scope, ..) = everything().scopes.iter().next().unwrap();
    (times(), any::<bool>(), vec((Just(Id::at(1)), any::<u64>()), 0..3)).prop_map(
        move |([start, end], unfinished, counters)| {
            let span = Span::new(Id::at(0), scope, start, end);
            with(span, |span| (span.unfinished, span.counters) = (unfinished, counters))
        },
    )
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(64))]

    #[test]
    fn events_streamed_in_batches_are_read_in_order(
        batches in vec((vec(command(), 0..12), vec(span(), 0..12)), 0..4),
    ) {
        let mut file = Vec::new();
        let mut writer = Writer::new(&mut file)?;
        for (commands, spans) in &batches {
            let mut events = Events::default();
            events.commands.extend(commands.clone());
            events.spans.extend(spans.clone());
            writer.events(&events)?;
        }
        writer.finish(&with(everything(), |trace| trace.events = Events::default()))?;

        let events = Trace::read(file.as_slice())?.events;
        let (commands, spans): (Vec<_>, Vec<_>) = batches.into_iter().unzip();
        prop_assert_eq!(events.commands.len(), commands.concat().len());
        prop_assert_eq!(events.commands.iter().collect::<Vec<_>>(), commands.concat());
        prop_assert_eq!(events.spans.iter().collect::<Vec<_>>(), spans.concat());
    }

    #[test]
    fn any_text_and_any_number_survive(
        texts in vec(any::<String>(), 0..8),
        code in of(any::<i32>()),
        total_ns in of(any::<u64>()),
    ) {
        let mut trace = everything();
        for text in &texts {
            trace.functions.push(Function::new(text, text));
            trace.layers.push(with(Layer::new(text), |layer| layer.total_ns = total_ns));
        }
        (trace.run.command, trace.run.exit) = (texts, code.map(Exit::Code));
        prop_assert_eq!(Trace::read(written(&trace).as_slice())?, trace);
    }

    #[test]
    fn a_series_holds_any_times_in_any_order(times in vec(any::<u64>(), 0..50)) {
        let series: Series<_> = times.iter().map(|&ns| Sample::new(Id::at(0), ns)).collect();
        prop_assert_eq!(series.iter().map(|sample| sample.time_ns).collect::<Vec<_>>(), times);
    }
}

#[test]
fn wakers_and_installed_functions_survive_the_file() {
    let mut trace = everything();
    trace.functions[Id::at(0)].is_installed = true;
    let mut capabilities = trace.run.capabilities();
    capabilities.blocked_stacks = true;
    trace.run.set_capabilities(capabilities);
    let state = with(ThreadState::new(Id::at(0), Activity::Created, 2700, 2700), |it| {
        it.woken_by = Some(Id::at(0));
        it.approximate = true;
    });
    trace.events.thread_states.push(state);
    assert_eq!(Trace::read(written(&trace).as_slice()).unwrap(), trace);
}
