//! Each kind of bad file gets its own error, and is never read as data, in either format.

use crosscut_trace::*;

use crate::{
    everything::{GOLDEN, GOLDEN_FILES, everything, with},
    framing::{Forge, Section, header_len, sections, version, written},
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

fn edited(file: &[u8], edit: impl FnOnce(&mut Vec<Section>)) -> Vec<u8> {
    Forge::file(version(file), &with(sections(file), edit))
}

fn tagged<'a>(sections: &'a mut [Section], tag: &[u8; 4]) -> &'a mut Section {
    sections.iter_mut().find(|section| section.tag == *tag).unwrap()
}

#[test]
fn other_files_are_not_traces() {
    for file in [&b""[..], b"x", b"PERFILE2 and then some more", br#"{"Layers": []}"#] {
        assert!(matches!(error(file), ReadError::NotATrace));
    }
}

#[test]
fn a_file_cut_at_any_length_is_truncated() {
    for file in GOLDEN_FILES {
        for len in 1..file.len() {
            assert!(matches!(error(&file[..len]), ReadError::Truncated), "{len}");
        }
    }
}

#[test]
fn a_change_to_any_byte_after_the_magic_fails_a_checksum() {
    for file in GOLDEN_FILES {
        for at in 8..file.len() {
            for flip in [0x01, 0xff] {
                assert_refused(&with(file.to_vec(), |file| file[at] ^= flip), "checksum");
            }
        }
    }
}

#[test]
fn a_section_cut_out_whole_fails_a_checksum() {
    for file in GOLDEN_FILES {
        let stored_len = u32::from_le_bytes(file[20..24].try_into().unwrap()) as usize;
        let first_len = header_len(version(file)) + 4 + stored_len + 4;
        assert_refused(&[&file[..16], &file[16 + first_len..]].concat(), "checksum");
    }
}

#[test]
fn two_traces_in_one_file_are_not_read_as_the_first() {
    assert_refused(&GOLDEN.repeat(2), "after its end");
}

#[test]
fn a_newer_version_is_named_before_anything_else_is_read() {
    assert!(matches!(error(&Forge::new(3).file), ReadError::Newer(3)));
    assert_refused(&Forge::new(3).file, "upgrade");
    assert_refused(&Forge::new(0).file, "damaged");
}

#[test]
fn sections_from_a_later_release_are_left_out_with_one_notice() {
    for file in GOLDEN_FILES {
        let newer = edited(file, |sections| {
            sections.insert(3, Section::new(version(file), b"CUDA", &[0xff; 9]));
            sections.insert(9, Section::new(version(file), b"MORE", &[]));
        });
        let mut trace = Trace::read(newer.as_slice()).unwrap();
        assert_eq!(trace.run.notices().pop().unwrap().code, "newer-trace");
        assert!(trace.run.warnings.pop().unwrap().contains("section CUDA"));
        assert_eq!(trace, Trace::read(file).unwrap());
    }
}

#[test]
fn columns_from_a_later_release_are_left_out_with_a_notice() {
    for section in sections(GOLDEN).iter().filter(|section| &section.tag != b"END ") {
        let newer = edited(GOLDEN, |all| tagged(all, &section.tag).add_column(40, &[0xff; 7]));
        let mut trace = Trace::read(newer.as_slice()).unwrap();
        let name = format!("column 40 of section {}", section.tag.trim_ascii().escape_ascii());
        assert!(trace.run.warnings.pop().unwrap().contains(&name), "{name}");
        assert_eq!(trace, everything());
    }
}

#[test]
fn columns_that_an_earlier_release_did_not_write_are_empty() {
    let older = edited(GOLDEN, |all| all.insert(0, Section::new(2, b"LAYR", b"\x04conv")));
    assert_eq!(Trace::read(older.as_slice()).unwrap().layers.rows()[0], Layer::new("conv"));
}

/// None of these files has the body that its header announces, so each is refused unread.
#[test]
fn a_header_that_claims_too_much_is_refused() {
    for version in [1, 2] {
        let section = Section::new(version, b"SMPL", &[]);
        let claim = |stored_len, len| Forge::new(version).header(&section, stored_len, len).file;
        assert_refused(&claim(u32::MAX as usize, 10), "limit of 64 MiB");
        assert_refused(&claim(1 << 20, (64 << 20) + 1), "limit of 64 MiB");
        assert_refused(&claim(2000, 200_001), "limit of 100 times");
        assert_refused(&claim(2000, 200_000), "truncated");
    }
}

#[test]
fn a_decompression_bomb_is_refused_whether_or_not_it_admits_its_size() {
    let bomb = zstd::bulk::compress(&vec![0; 32 << 20], 1).unwrap();
    for version in [1, 2] {
        let section = Section::new(version, b"FUNC", &[]);
        let file = |len| Forge::new(version).header(&section, bomb.len(), len).checked(&bomb).file;
        assert_refused(&file(32 << 20), "limit of 100 times");
        assert_refused(&file(4000), "does not decompress");
    }
}

#[test]
fn a_list_that_claims_more_items_than_its_section_holds_is_refused() {
    let endless = [&[0xff; 8][..], &[0x7f]].concat();
    let details = [
        Section::new(1, b"DETL", &[&[0], &endless[..]].concat()),
        with(Section::new(2, b"DETL", &[0]), |section| section.add_column(1, &endless)),
    ];
    for (file, detail) in GOLDEN_FILES.into_iter().zip(details) {
        assert_refused(&edited(file, |all| all.insert(0, detail)), "section DETL makes no sense");
    }
}

#[test]
fn a_chunk_that_misstates_its_rows_or_its_times_is_refused() {
    let describe = |at: usize, bytes: &[u8]| {
        edited(GOLDEN, |all| {
            tagged(all, b"SMPL").description[at..][..bytes.len()].copy_from_slice(bytes);
        })
    };
    for rows in [0, 1, 3, u32::MAX] {
        assert_refused(&describe(0, &rows.to_le_bytes()), "section SMPL makes no sense");
    }
    assert_refused(&describe(12, &1501u64.to_le_bytes()), "section SMPL makes no sense");
    assert_refused(&describe(20, &1999u64.to_le_bytes()), "section SMPL makes no sense");
}

#[test]
fn there_is_exactly_one_run_section() {
    for file in GOLDEN_FILES {
        assert_refused(&edited(file, |all| all.retain(|it| &it.tag != b"RUN ")), "no RUN section");
        let twice = edited(file, |all| all.insert(0, all[0].clone()));
        assert_refused(&twice, "section RUN makes no sense");
    }
}

#[test]
fn every_section_is_refused_if_its_last_row_is_cut() {
    for file in GOLDEN_FILES {
        for index in 0..sections(file).len() - 1 {
            assert_refused(&edited(file, |all| _ = all[index].payload.pop()), "makes no sense");
        }
    }
}

#[test]
fn a_handle_into_a_missing_table_is_refused() {
    let tables = "PROC THRD DEVC QUEU FUNC STAK LABL SCOP OPER SITE DETL CNTR";
    for file in GOLDEN_FILES {
        for table in tables.split(' ').map(str::as_bytes) {
            assert_refused(&edited(file, |all| all.retain(|it| it.tag != table)), "contradict");
        }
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
    refused("thread_states", |trace| {
        trace.events.thread_states.push(ThreadState::new(Id::at(0), Activity::Running, 2, 1));
    });
}

#[test]
fn whatever_is_read_from_changed_sections_with_good_checksums_can_be_lowered_and_written() {
    for golden in GOLDEN_FILES {
        let (mut read, mut refused) = (0, 0);
        for (index, section) in sections(golden).iter().enumerate() {
            for at in 0..section.payload.len() {
                let file =
                    edited(golden, |all| all[index].payload[at] ^= [0x01, 0x04, 0x80][at % 3]);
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
}
