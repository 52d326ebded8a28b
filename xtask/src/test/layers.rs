//! Checks that the crates depend on each other as the architecture page says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Result, ensure};

use super::workspace::Workspace;
use crate::shell;

const PAGE: &str = "docs/architecture.md";

/// A row names a crate, and ends with those that it uses, all of which must have come before it.
pub(super) fn check() -> Result<()> {
    let page = fs::read_to_string(shell::root().join(PAGE))?;
    let mut stated = BTreeMap::<String, BTreeSet<String>>::new();
    for row in page.lines().filter_map(|line| line.strip_prefix("| `crosscut")) {
        let name = format!("crosscut{}", row.split('`').next().unwrap_or_default());
        let last_cell = row.rsplit('|').nth(1).unwrap_or_default();
        let uses = last_cell.split(',').map(str::trim).filter(|used| !used.is_empty());
        let uses: BTreeSet<_> = uses.map(|used| format!("crosscut-{used}")).collect();
        ensure!(
            uses.iter().all(|used| stated.contains_key(used)),
            "in {PAGE}, {name} uses a crate below it"
        );
        stated.insert(name, uses);
    }
    for package in Workspace::read()?.packages.iter().filter(|package| package.is_published()) {
        let (name, uses) = (&package.name, package.siblings());
        ensure!(
            stated.remove(name) == Some(uses.clone()),
            "{PAGE} should say that {name} uses {uses:?}"
        );
    }
    ensure!(stated.is_empty(), "{PAGE} lists crates that are not published: {:?}", stated.keys());
    Ok(())
}
