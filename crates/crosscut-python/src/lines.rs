//! Decodes a code object's table of lines, of which there have been three formats.
//!
//! Each is a list of stretches of instructions, with a change of the line number for each.

/// The line of each stretch of instructions, if it has one, with the byte offset of the stretch's end.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Lines(Vec<(u64, Option<u32>)>);

impl Lines {
    pub(crate) fn decode(minor: u8, table: &[u8], first_line: i32) -> Self {
        let mut lines = Self::default();
        match minor {
            9 => lines.add_3_9(table, first_line),
            10 => lines.add_3_10(table, first_line),
            _ => _ = lines.add_locations(table, first_line),
        }
        lines
    }

    pub(crate) fn at(&self, offset: u64) -> Option<u32> {
        self.0.get(self.0.partition_point(|&(end, _)| end <= offset))?.1
    }

    fn add(&mut self, bytes: u64, line: Option<i32>) {
        let line = line.and_then(|line| u32::try_from(line).ok()).filter(|&line| line > 0);
        let end = self.0.last().map_or(0, |&(end, _)| end).saturating_add(bytes);
        self.0.pop_if(|&mut (_, last)| last == line);
        self.0.push((end, line));
    }

    /// Pairs of a length and the change that comes after it.
    fn add_3_9(&mut self, table: &[u8], mut line: i32) {
        for &[bytes, change] in table.as_chunks().0 {
            self.add(bytes.into(), Some(line));
            line = line.wrapping_add(change.cast_signed().into());
        }
        self.add(u64::MAX, Some(line));
    }

    /// Pairs of a length and the change that comes before it. The lowest change stands for no line.
    fn add_3_10(&mut self, table: &[u8], mut line: i32) {
        for &[bytes, change] in table.as_chunks().0 {
            let change = Some(change.cast_signed()).filter(|&change| change != i8::MIN);
            line = line.wrapping_add(change.unwrap_or(0).into());
            self.add(bytes.into(), change.map(|_| line));
        }
    }

    /// Only an entry's first byte has its top bit set. That byte has the entry's form and how many
    /// 2-byte instructions it covers. Columns follow, which are not wanted.
    fn add_locations(&mut self, table: &[u8], mut line: i32) -> Option<()> {
        const ONE_LINE_FORMS: std::ops::RangeInclusive<u8> = 10..=12;
        const LONG_FORMS: std::ops::RangeInclusive<u8> = 13..=14;
        const NO_LOCATION: u8 = 15;
        for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
            let (&first, rest) = entry.split_first()?;
            let form = first >> 3 & 15;
            if ONE_LINE_FORMS.contains(&form) {
                line = line.wrapping_add((form - ONE_LINE_FORMS.start()).into());
            } else if LONG_FORMS.contains(&form) {
                line = line.wrapping_add(signed_varint(rest)?);
            }
            self.add(2 * (u64::from(first & 7) + 1), (form != NO_LOCATION).then_some(line));
        }
        Some(())
    }
}

/// Six bits in each byte, lowest first, and a seventh if more follow. The lowest bit is the sign.
fn signed_varint(bytes: &[u8]) -> Option<i32> {
    let last = bytes.iter().take(5).position(|byte| byte & 0x40 == 0)?;
    let value = bytes[..=last].iter().rfold(0, |value, byte| value << 6 | i32::from(byte & 0x3f));
    Some(if value & 1 == 0 { value >> 1 } else { -(value >> 1) })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::Lines;

    /// Prints the first line, the table, and the line of each instruction, for all of a large module.
    const SCRIPT: &str = r#"
import argparse, dis, sys
def show(code):
    if sys.version_info < (3, 10):
        table, starts, lines = code.co_lnotab, dict(dis.findlinestarts(code)), [0]
        for offset in range(0, len(code.co_code), 2):
            lines.append(starts.get(offset, lines[-1]))
        del lines[0]
    else:
        table = code.co_linetable
        lines = [line or 0 for start, end, line in code.co_lines() for _ in range(start, end, 2)]
    print(code.co_firstlineno, "|", *table, "|", *lines)
    for constant in code.co_consts:
        if hasattr(constant, "co_code"):
            show(constant)
show(compile(open(argparse.__file__).read(), "argparse", "exec"))
"#;

    fn numbers<T: std::str::FromStr>(text: &str) -> Vec<T> {
        text.split_whitespace().map_while(|word| word.parse().ok()).collect()
    }

    #[test]
    #[ignore = "needs the Pythons that --full installs"]
    fn every_instruction_has_the_line_that_python_gives_it() {
        for (release, minor) in crosscut_testkit::PYTHONS {
            let python = crosscut_testkit::tool(&format!("python-{release}/bin/python"));
            let output = Command::new(python).args(["-c", SCRIPT]).output().unwrap();
            let functions = String::from_utf8(output.stdout).unwrap();
            assert!(functions.lines().count() > 100, "{release}");
            for function in functions.lines() {
                let [first, table, expected] = Vec::from_iter(function.split('|'))[..] else {
                    panic!("{function}");
                };
                let lines = Lines::decode(minor, &numbers(table), numbers(first)[0]);
                let expected: Vec<u32> = numbers(expected);
                let found = (0..expected.len() as u64).map(|it| lines.at(2 * it).unwrap_or(0));
                assert_eq!(Vec::from_iter(found), expected, "{release}, line {first}");
            }
        }
    }
}
