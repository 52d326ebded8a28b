//! Matches functions between two runs where one name is not enough.
//!
//! Two builds are often in different folders, and a function can move to another file. So functions
//! are matched by name and module alone, unless either run has several of that name there. Those are
//! matched by as little of the end of their paths as tells them apart.

use foldhash::HashMap;
use itertools::Itertools;

use crate::FunctionRow;

/// For each name and module that several functions share, how many parts of a path are needed.
pub(super) struct Namesakes<'a>(HashMap<(&'a str, &'a str), usize>);

impl<'a> Namesakes<'a> {
    pub(super) fn new(runs: [impl IntoIterator<Item = &'a FunctionRow>; 2]) -> Self {
        let mut parts_needed = HashMap::default();
        for functions in runs {
            let groups = functions.into_iter().into_group_map_by(|it| (&*it.name, &*it.module));
            for (key, namesakes) in groups.into_iter().filter(|(_, all)| all.len() > 1) {
                let paths = || namesakes.iter().map(|it| it.file.as_deref().unwrap_or_default());
                let most = paths().map(|path| path.split('/').count()).max().unwrap_or(1);
                let tells_apart = |&parts: &usize| paths().map(|it| tail(it, parts)).all_unique();
                let needed = parts_needed.entry(key).or_insert(1);
                *needed = (1..most).find(tells_apart).unwrap_or(most).max(*needed);
            }
        }
        Self(parts_needed)
    }

    /// What tells `function` from others of its name.
    pub(super) fn group(&self, function: &FunctionRow) -> String {
        let module = &function.module;
        match self.0.get(&(&*function.name, &**module)).zip(function.file.as_ref()) {
            Some((&parts, file)) => format!("{module}: {}", tail(file, parts)),
            None => module.clone(),
        }
    }
}

/// The last `parts` parts of a path.
fn tail(path: &str, parts: usize) -> &str {
    path.rmatch_indices('/').nth(parts - 1).map_or(path, |(slash, _)| &path[slash + 1..])
}
