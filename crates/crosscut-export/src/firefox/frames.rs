//! The tables in which one track keeps its stacks.

use std::borrow::Cow;

use crosscut_trace::StackId;
use foldhash::HashMap;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};

use crate::stacks::{FrameText, Stacks};

/// The names of the profile's modules.
#[derive(Default)]
pub(super) struct Libs<'a>(IndexSet<&'a str>);

impl Libs<'_> {
    pub(super) fn into_json(self) -> Vec<Value> {
        let lib = |name| {
            json!({
                "name": name, "path": name, "debugName": name, "debugPath": name,
                "breakpadId": "", "codeId": null, "arch": null,
            })
        };
        self.0.into_iter().map(lib).collect()
    }
}

#[derive(Default)]
pub(super) struct Strings<'a>(IndexSet<Cow<'a, str>, foldhash::fast::RandomState>);

impl<'a> Strings<'a> {
    pub(super) fn index(&mut self, text: impl Into<Cow<'a, str>>) -> usize {
        self.0.insert_full(text.into()).0
    }
}

/// Takes from the shared stacks those that a track uses.
#[derive(Default)]
pub(super) struct Frames<'a> {
    indices: HashMap<StackId, usize>,
    prefixes: Vec<Option<usize>>,
    leaves: Vec<usize>,
    frames: IndexSet<FrameText<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tables<'a> {
    stack_table: Value,
    frame_table: Value,
    func_table: Value,
    resource_table: Value,
    native_symbols: Value,
    string_array: Vec<Cow<'a, str>>,
}

impl<'a> Frames<'a> {
    pub(super) fn index(&mut self, stacks: &Stacks<'a>, stack: StackId) -> usize {
        let outwards = std::iter::successors(Some(stack), |&stack| stacks.table.parent(stack));
        let missing: Vec<_> =
            outwards.take_while(|stack| !self.indices.contains_key(stack)).collect();
        for stack in missing.into_iter().rev() {
            self.prefixes.push(stacks.table.parent(stack).map(|parent| self.indices[&parent]));
            self.leaves.push(self.frames.insert_full(stacks.text(*stacks.table.frame(stack))).0);
            self.indices.insert(stack, self.leaves.len() - 1);
        }
        self.indices[&stack]
    }

    pub(super) fn into_tables(self, mut strings: Strings<'a>, libs: &mut Libs<'a>) -> Tables<'a> {
        let (mut functions, mut modules) = (IndexSet::new(), IndexSet::new());
        let frames = || self.frames.iter();
        let func: Vec<_> =
            frames().map(|f| functions.insert_full((f.name, f.module, f.file)).0).collect();
        let frame_table = json!({
            "length": func.len(),
            "func": func,
            "category": column(frames(), |frame| frame.category as u8),
            "line": column(frames(), |frame| frame.line),
            "inlineDepth": column(frames(), |frame| frame.inline_depth),
            "address": column(frames(), |_| -1),
            "subcategory": column(frames(), |_| 0),
            "innerWindowID": column(frames(), |_| 0),
            "nativeSymbol": column(frames(), |_| ()),
            "column": column(frames(), |_| ()),
        });
        let func_table = json!({
            "length": functions.len(),
            "name": column(&functions, |&(name, ..)| strings.index(name)),
            "fileName": column(&functions, |(.., file)| file.map(|file| strings.index(file))),
            "resource": column(&functions, |(_, module, _)| {
                module.map_or(-1, |module| modules.insert_full(module).0 as i64)
            }),
            "isJS": column(&functions, |_| false),
            "relevantForJS": column(&functions, |_| false),
            "lineNumber": column(&functions, |_| ()),
            "columnNumber": column(&functions, |_| ()),
        });
        const LIBRARY: u8 = 1;
        let resource_table = json!({
            "length": modules.len(),
            "lib": column(&modules, |&module| libs.0.insert_full(module).0),
            "name": column(&modules, |&module| strings.index(module)),
            "host": column(&modules, |_| ()),
            "type": column(&modules, |_| LIBRARY),
        });
        Tables {
            stack_table: json!({"length": self.leaves.len(), "prefix": self.prefixes, "frame": self.leaves}),
            frame_table,
            func_table,
            resource_table,
            native_symbols: json!({"length": 0, "address": [], "functionSize": [], "libIndex": [], "name": []}),
            string_array: strings.0.into_iter().collect(),
        }
    }
}

pub(super) fn column<T, V>(rows: impl IntoIterator<Item = T>, value: impl FnMut(T) -> V) -> Vec<V> {
    rows.into_iter().map(value).collect()
}
