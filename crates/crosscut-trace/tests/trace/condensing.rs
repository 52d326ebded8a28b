//! A condensed reader takes most names for one, and loses no event.

use std::io::Cursor;

use crosscut_trace::*;

use crate::{
    everything::{GOLDEN_FILES, with},
    framing::written,
};

/// For each length in turn, a span with a kernel in it, both named after that length.
fn named_by_length(lengths_ns: &[u64]) -> Vec<u8> {
    let mut builder = Builder::default();
    let process = builder.add(Process::new(1, "app"));
    let thread = builder.add(Thread::new(process, 1, "app"));
    let device = builder.add(Device::new("GPU"));
    let queue = builder.add(Queue::new(process, device));
    for (start_ns, &length_ns) in (0..).step_by(1000).zip(lengths_ns) {
        let end_ns = start_ns + length_ns;
        let label = builder.add(Label::new(format!("span {length_ns}")));
        let scope = builder.scope(None, label);
        builder.push(Span::new(thread, scope, start_ns, end_ns));

        let mut operation = Operation::new("KERNEL", Class::Kernel);
        operation.kernel = Some(format!("kernel {length_ns}"));
        let mut site = Site::new(thread, builder.add(operation));
        site.queue = Some(queue);
        site.scope = Some(scope);
        let ran = Outcome::Timed(Stages::new(start_ns, end_ns));
        let command = Command::new(builder.add(site), start_ns, start_ns, ran);
        builder.push(command);
    }
    written(&builder.finish())
}

fn first_two(file: &[u8], ranking: &Ranking) -> Reader<Cursor<Vec<u8>>> {
    Reader::condensed(Cursor::new(file.into()), ranking, |_, rank| rank < 2).unwrap()
}

/// Each command's kernel and span.
fn names(trace: &Trace) -> Vec<[&str; 2]> {
    let names = |command: Command| {
        let site = trace.sites[command.site];
        let label = *trace.scopes.frame(site.scope.unwrap());
        [trace.operations[site.operation].name(), &trace.labels[label].name]
    };
    trace.events.commands.iter().map(names).collect()
}

const OTHERS: [&str; 2] = [OTHER_KERNELS, OTHER_SPANS];

#[test]
fn the_costliest_names_are_kept_and_the_rest_share_one() {
    let file = named_by_length(&[10, 20, 400, 30, 300]);
    let ranking = first_two(&file, &Ranking::default()).rank_by_cost().unwrap();
    assert_eq!(ranking.name_count(), 5);
    let trace = first_two(&file, &ranking).into_trace().unwrap().checked().unwrap();
    let [longest, second] = [["kernel 400", "span 400"], ["kernel 300", "span 300"]];
    assert_eq!(names(&trace), [OTHERS, OTHERS, longest, OTHERS, second]);
    assert_eq!((trace.labels.len(), trace.scopes.len(), trace.sites.len()), (3, 3, 3));
    assert!(trace.run.warnings[0].contains("3 span names as [other spans] and 3 kernel names"));
}

#[test]
fn names_are_ranked_within_what_is_selected() {
    let file = named_by_length(&[400, 300, 10, 30, 20]);
    let mut reader = first_two(&file, &Ranking::default());
    reader.retain(with(Selection::default(), |it| it.range_ns = 2000..5000));
    let trace = first_two(&file, &reader.rank_by_cost().unwrap()).into_trace().unwrap();
    assert_eq!(names(&trace)[2..], [OTHERS, ["kernel 30", "span 30"], ["kernel 20", "span 20"]]);
}

#[test]
fn a_trace_of_either_format_that_keeps_every_name_is_unchanged() {
    for file in GOLDEN_FILES {
        let reader =
            Reader::condensed(Cursor::new(file), &Ranking::default(), |_, _| true).unwrap();
        assert!(!reader.is_condensed());
        assert_eq!(reader.into_trace().unwrap(), Trace::read(file).unwrap());
    }
}

#[test]
fn one_that_keeps_no_name_still_has_every_event() {
    for file in GOLDEN_FILES {
        let reader =
            Reader::condensed(Cursor::new(file), &Ranking::default(), |_, _| false).unwrap();
        let trace = reader.into_trace().unwrap().checked().unwrap();
        let counts = |Events { commands, calls, spans, marks, samples, .. }: &Events| {
            [commands.len(), calls.len(), spans.len(), marks.len(), samples.len()]
        };
        assert_eq!(counts(&trace.events), counts(&Trace::read(file).unwrap().events));
        assert_eq!(trace.labels.rows(), [Label::new(OTHER_SPANS)]);
    }
}
