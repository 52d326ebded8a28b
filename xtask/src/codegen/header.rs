//! Answers questions about a C header, with the C compiler's help.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};

use crate::shell;

/// Constants, each with its name.
pub(super) type Values = Vec<(String, i32)>;

pub(super) struct Header {
    includes: &'static str,
    /// The preprocessed text, with its `#define` lines kept in place.
    pub(super) text: String,
    /// Its declarations, each on one line and without attributes.
    declarations: Vec<String>,
}

impl Header {
    pub(super) fn read(includes: &'static str) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let source = scratch.path().join("include.c");
        fs::write(&source, format!("#define __attribute__(x)\n{includes}"))?;
        let text = shell::read(shell::command("cc").args(["-E", "-P", "-dD"]).arg(source))?;
        let code = text.lines().filter(|line| !line.starts_with('#'));
        let code = code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        let declarations = code.split(';').map(|each| each.trim().to_owned()).collect();
        Ok(Self { includes, text, declarations })
    }

    /// The macros that are plain numbers and pass `wanted`, in the header's order.
    pub(super) fn defined(&self, wanted: impl Fn(&str, i32) -> bool) -> Values {
        let number = |line: &str| {
            let (name, value) = line.strip_prefix("#define ")?.split_once(' ')?;
            let (digits, radix) = value.strip_prefix("0x").map_or((value, 10), |hex| (hex, 16));
            Some((name.to_owned(), i32::from_str_radix(digits, radix).ok()?))
        };
        self.text.lines().filter_map(number).filter(|(name, value)| wanted(name, *value)).collect()
    }

    /// Has the compiler work out each value, because some are enumerators and some expressions.
    pub(super) fn evaluate(&self, names: Vec<String>) -> Result<Values> {
        let mut program = format!("{}#include <stdio.h>\nint main(void) {{\n", self.includes);
        for name in &names {
            writeln!(program, r#"printf("%d\n", (int)({name}));"#)?;
        }
        let scratch = tempfile::tempdir()?;
        let (source, binary) = (scratch.path().join("values.c"), scratch.path().join("values"));
        fs::write(&source, program + "}\n")?;
        shell::read(shell::command("cc").arg("-w").arg(source).arg("-o").arg(&binary))?;
        let values = shell::read(&mut shell::command(binary))?;
        names
            .into_iter()
            .zip(values.lines())
            .map(|(name, value)| Ok((name, value.parse()?)))
            .collect()
    }

    /// The names of a struct's members.
    pub(super) fn members(&self, tag: &str) -> Result<impl Iterator<Item = &str>> {
        let opening = format!("struct {tag} {{");
        let first = self.declarations.iter().position(|each| each.contains(&opening));
        let members =
            self.declarations[first.with_context(|| format!("no struct {tag}"))?..].iter();
        let members = members.take_while(|each| !each.starts_with('}'));
        Ok(members.filter_map(|each| each.rsplit([' ', '*']).next()))
    }

    /// A function's return type and the declarations of its parameters.
    pub(super) fn prototype(&self, function: &str) -> Result<(&str, Vec<&str>)> {
        let call = format!(" {function}(");
        let mut externs = self.declarations.iter().filter_map(|each| each.strip_prefix("extern "));
        let found = externs.find_map(|each| each.split_once(&call));
        let (result, list) = found.with_context(|| format!("no prototype for {function}"))?;
        let mut depth = 0;
        let parameters = list.split(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth < 0 || depth == 0 && c == ','
        });
        Ok((
            result,
            parameters.map(str::trim).filter(|each| !["", "void"].contains(each)).collect(),
        ))
    }

    /// The type at the end of a chain of typedefs.
    pub(super) fn resolve<'a>(&'a self, name: &'a str) -> &'a str {
        let target = self.declarations.iter().find_map(|each| {
            let target = each.strip_prefix("typedef ")?.strip_suffix(name)?;
            target.ends_with([' ', '*']).then(|| target.trim_end())
        });
        match target {
            Some("signed int") => "int",
            Some("unsigned long int" | "long unsigned int") => "unsigned long",
            Some(target) => self.resolve(target),
            None => name,
        }
    }
}
