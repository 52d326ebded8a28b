//! The workspace's crates, as cargo describes them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

use crate::shell;

/// Turns on `papi-sys`, which changes how PAPI is found, so it gets a cargo invocation of its own.
const LINKED: &str = "linked";

#[derive(Deserialize)]
pub(super) struct Workspace {
    pub packages: Vec<Crate>,
}

#[derive(Deserialize)]
pub(super) struct Crate {
    pub name: String,
    features: BTreeMap<String, Vec<String>>,
    /// Empty for `publish = false`.
    publish: Option<Vec<String>>,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
    description: Option<String>,
    readme: Option<String>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
}

impl Workspace {
    pub(super) fn read() -> Result<Self> {
        let json = shell::read(&mut shell::cargo("metadata --no-deps --format-version 1"))?;
        Ok(serde_json::from_str(&json)?)
    }

    /// The arguments that select every crate with every feature but [`LINKED`].
    pub(super) fn everything(&self) -> String {
        let features = self.packages.iter().flat_map(|package| {
            package.features().map(|feature| format!("{}/{feature}", package.name))
        });
        format!("--locked --workspace --features={}", features.collect::<Vec<_>>().join(","))
    }
}

impl Crate {
    pub(super) fn features(&self) -> impl Iterator<Item = &str> {
        let names = self.features.keys().map(String::as_str);
        names.filter(|name| *name != "default" && !name.ends_with(LINKED))
    }

    /// The workspace's crates that it needs, other than for tests.
    pub(super) fn siblings(&self) -> BTreeSet<String> {
        let needed = self.dependencies.iter().filter(|it| it.kind.as_deref() != Some("dev"));
        needed.map(|it| it.name.clone()).filter(|name| name.starts_with("crosscut")).collect()
    }

    pub(super) fn is_published(&self) -> bool {
        self.publish.is_none()
    }

    pub(super) fn is_published_library(&self) -> bool {
        self.is_published() && self.has_target(&["lib", "rlib", "proc-macro"])
    }

    pub(super) fn is_documented(&self) -> bool {
        self.description.is_some() && self.readme.is_some() && self.has_target(&["example"])
    }

    fn has_target(&self, kinds: &[&str]) -> bool {
        self.targets.iter().flat_map(|target| &target.kind).any(|kind| kinds.contains(&&**kind))
    }
}
