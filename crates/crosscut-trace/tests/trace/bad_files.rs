//! Each kind of bad file gets its own error, and is never read as data.

use crosscut_trace::*;

use crate::{
    everything::{GOLDEN, everything, with},
    framing::{Forge, Section, sections, written},
};

#[track_caller]
fn error(file: &[u8]) -> ReadError {
    Trace::read(file).expect_err("a bad file was read")
}

#[track_caller]
fn assert_refused(file: &[u8], words: &str) {
    let message = error(file).to_string();
    assert!(message.contains(words), "{message}");
}

fn edited(edit: impl FnOnce(&mut Vec<Section>)) -> Vec<u8> {
    Forge::file(&with(sections(GOLDEN), edit))
}

#[test]
fn other_files_are_not_traces() {
    for file in [&b""[..], b"x", b"PERFILE2 and then some more", br#"{"Layers": []}"#] {
        assert!(matches!(error(file), ReadError::NotATrace));
    }
}

#[test]
fn a_file_cut_at_any_length_is_truncated() {
    for len in 1..GOLDEN.len() {
        assert!(matches!(error(&GOLDEN[..len]), ReadError::Truncated), "{len}");
    }
}

#[test]
fn a_change_to_any_byte_after_the_magic_fails_a_checksum() {
    for at in 8..GOLDEN.len() {
        for flip in [0x01, 0xff] {
            assert_refused(&with(GOLDEN.to_vec(), |file| file[at] ^= flip), "checksum");
        }
    }
}

#[test]
fn a_section_cut_out_whole_fails_a_checksum() {
    let first_len = 16 + u32::from_le_bytes(GOLDEN[20..24].try_into().unwrap()) as usize + 4;
    assert_refused(&[&GOLDEN[..16], &GOLDEN[16 + first_len..]].concat(), "checksum");
}

#[test]
fn two_traces_in_one_file_are_not_read_as_the_first() {
    assert_refused(&GOLDEN.repeat(2), "after its end");
}

#[test]
fn a_newer_version_is_named_before_anything_else_is_read() {
    assert!(matches!(error(&Forge::new(2).file), ReadError::Newer(2)));
    assert_refused(&Forge::new(2).file, "upgrade");
    assert_refused(&Forge::new(0).file, "damaged");
}

#[test]
fn sections_from_a_later_release_are_left_out_with_one_warning() {
    let file = edited(|sections| {
        sections.insert(3, (*b"CUDA", vec![0xff; 9]));
        sections.insert(9, (*b"MORE", vec![]));
    });
    let mut trace = Trace::read(file.as_slice()).unwrap();
    assert!(trace.run.warnings.pop().unwrap().contains("CUDA"));
    assert_eq!(trace, everything());
}

/// None of these files has the body that its header announces, so each is refused unread.
#[test]
fn a_header_that_claims_too_much_is_refused() {
    let claim = |stored_len, len| Forge::new(1).header(b"SMPL", stored_len, len).file;
    assert_refused(&claim(u32::MAX as usize, 10), "limit of 64 MiB");
    assert_refused(&claim(1 << 20, (64 << 20) + 1), "limit of 64 MiB");
    assert_refused(&claim(2000, 200_001), "limit of 100 times");
    assert_refused(&claim(2000, 200_000), "truncated");
}

#[test]
fn a_decompression_bomb_is_refused_whether_or_not_it_admits_its_size() {
    let bomb = zstd::bulk::compress(&vec![0; 32 << 20], 1).unwrap();
    let file = |len| Forge::new(1).header(b"FUNC", bomb.len(), len).checked(&bomb).file;
    assert_refused(&file(32 << 20), "limit of 100 times");
    assert_refused(&file(4000), "does not decompress");
}

#[test]
fn a_list_that_claims_more_items_than_its_section_holds_is_refused() {
    let detail = [&[0][..], &[0xff; 8], &[0x7f]].concat();
    assert_refused(&edited(|all| all.insert(0, (*b"DETL", detail))), "section DETL makes no sense");
}

#[test]
fn there_is_exactly_one_run_section() {
    assert_refused(&edited(|all| all.retain(|(tag, _)| tag != b"RUN ")), "no RUN section");
    assert_refused(&edited(|all| all.insert(0, all[0].clone())), "section RUN makes no sense");
}

#[test]
fn every_section_is_refused_if_its_last_row_is_cut() {
    for index in 0..sections(GOLDEN).len() - 1 {
        assert_refused(&edited(|all| _ = all[index].1.pop()), "makes no sense");
    }
}

#[test]
fn a_handle_into_a_missing_table_is_refused() {
    let tables = "PROC THRD DEVC QUEU FUNC STAK LABL SCOP OPER SITE DETL CNTR";
    for table in tables.split(' ').map(str::as_bytes) {
        assert_refused(&edited(|all| all.retain(|(tag, _)| tag != table)), "contradict");
    }
}

#[test]
fn times_that_cannot_be_true_are_refused() {
    let refused = |part, change: fn(&mut Trace)| {
        assert_refused(&written(&with(everything(), change)), &format!("its {part} contradict"));
    };
    refused("processes", |trace| trace.processes.rows_mut()[0].end_ns = Some(0));
    refused("calls", |trace| trace.events.calls.push(Call::new(Id::at(3), 2, 1)));
    refused("samples", |trace| trace.events.samples.push(Sample::new(Id::at(0), u64::MAX)));
    refused("commands", |trace| {
        let outcome = Outcome::Timed(Stages::new(9, 8));
        trace.events.commands.push(Command::new(Id::at(0), 1, 2, outcome));
    });
}

#[test]
fn whatever_is_read_from_changed_sections_with_good_checksums_can_be_lowered_and_written() {
    let (mut read, mut refused) = (0, 0);
    for (index, (_, payload)) in sections(GOLDEN).iter().enumerate() {
        for at in 0..payload.len() {
            let file = edited(|all| all[index].1[at] ^= [0x01, 0x04, 0x80][at % 3]);
            let Ok(mut trace) = Trace::read(file.as_slice()) else {
                refused += 1;
                continue;
            };
            trace.lower_verbosity(ProfilingVerbosity::None).unwrap();
            assert_eq!(Trace::read(written(&trace).as_slice()).unwrap(), trace);
            read += 1;
        }
    }
    assert!(read > 0 && refused > 0);
}
