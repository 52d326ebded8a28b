//! The tables in which one track keeps its stacks.

use std::borrow::Cow;

use crosscut_frames::FrameFlags;
use crosscut_trace::StackId;
use foldhash::HashMap;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{categories, frames::ShownFrame, stacks::Stacks};

/// A function that has others inlined into it: its module and its name.
type Symbol<'a> = (&'a str, &'a str);

/// What the frames of one function share.
#[derive(PartialEq, Eq, Hash)]
struct Function<'a> {
    name: &'a str,
    module: Option<&'a str>,
    file: Option<&'a str>,
    first_line: Option<u32>,
    flags: FrameFlags,
}

impl<'a> Function<'a> {
    fn of(frame: &'a ShownFrame) -> Self {
        let ShownFrame { module, file, first_line, .. } = *frame;
        Self { name: frame.name(), module, file, first_line, flags: frame.info.flags }
    }
}

/// The profile's modules. A trace has no addresses, so a symbol's position here stands for one.
#[derive(Default)]
pub(super) struct Libs<'a> {
    names: IndexSet<&'a str>,
    symbols: IndexSet<Symbol<'a>>,
}

impl Libs<'_> {
    pub(super) fn into_json(self) -> Vec<Value> {
        let lib = |name| {
            json!({
                "name": name, "path": name, "debugName": name, "debugPath": name,
                "breakpadId": "", "codeId": null, "arch": null,
            })
        };
        self.names.into_iter().map(lib).collect()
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
    /// The viewer marks a frame as inlined only if it has the symbol that it was inlined into.
    frames: IndexSet<(&'a ShownFrame<'a>, Option<Symbol<'a>>)>,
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
    pub(super) fn index(&mut self, stacks: &'a Stacks, stack: StackId) -> usize {
        let outwards = std::iter::successors(Some(stack), |&stack| stacks.parent(stack));
        let missing: Vec<_> =
            outwards.take_while(|stack| !self.indices.contains_key(stack)).collect();
        for stack in missing.into_iter().rev() {
            self.prefixes.push(stacks.parent(stack).map(|parent| self.indices[&parent]));
            let frame = stacks.frame(stack);
            let depth = usize::from(frame.inline_depth);
            let host = stacks.frames(stack).nth(depth).filter(|_| depth > 0);
            let symbol = host.and_then(|host| host.module.zip(Some(host.name())));
            self.leaves.push(self.frames.insert_full((frame, symbol)).0);
            self.indices.insert(stack, self.leaves.len() - 1);
        }
        self.indices[&stack]
    }

    pub(super) fn into_tables(self, mut strings: Strings<'a>, libs: &mut Libs<'a>) -> Tables<'a> {
        let (mut functions, mut modules) = (IndexSet::new(), IndexSet::new());
        let mut symbols = IndexSet::new();
        let frames = || self.frames.iter().map(|&(frame, _)| frame);
        let func: Vec<_> = frames().map(|f| functions.insert_full(Function::of(f)).0).collect();
        let frame_table = json!({
            "length": func.len(),
            "func": func,
            "category": column(frames(), |frame| categories::index(frame.category())),
            "line": column(frames(), |frame| frame.line),
            "inlineDepth": column(frames(), |frame| frame.inline_depth),
            "address": column(frames(), |_| -1),
            "subcategory": column(frames(), |_| 0),
            "innerWindowID": column(frames(), |_| 0),
            "nativeSymbol": column(&self.frames, |(_, host)| host.map(|s| symbols.insert_full(s).0)),
            "column": column(frames(), |_| ()),
        });
        let func_table = json!({
            "length": functions.len(),
            "name": column(&functions, |it| strings.index(it.name)),
            "fileName": column(&functions, |it| it.file.map(|file| strings.index(file))),
            "resource": column(&functions, |it| {
                it.module.map_or(-1, |module| modules.insert_full(module).0 as i64)
            }),
            "isJS": column(&functions, |it| it.flags.contains(FrameFlags::IS_JS)),
            "relevantForJS": column(&functions, |it| it.flags.contains(FrameFlags::IS_RELEVANT_FOR_JS)),
            "lineNumber": column(&functions, |it| it.first_line),
            "columnNumber": column(&functions, |_| ()),
        });
        const LIBRARY: u8 = 1;
        let resource_table = json!({
            "length": modules.len(),
            "lib": column(&modules, |&module| libs.names.insert_full(module).0),
            "name": column(&modules, |&module| strings.index(module)),
            "host": column(&modules, |_| ()),
            "type": column(&modules, |_| LIBRARY),
        });
        let native_symbols = json!({
            "length": symbols.len(),
            "libIndex": column(&symbols, |&(module, _)| libs.names.insert_full(module).0),
            "name": column(&symbols, |&(_, name)| strings.index(name)),
            "address": column(&symbols, |&symbol| libs.symbols.insert_full(symbol).0),
            "functionSize": column(&symbols, |_| ()),
        });
        Tables {
            stack_table: json!({"length": self.leaves.len(), "prefix": self.prefixes, "frame": self.leaves}),
            frame_table,
            func_table,
            resource_table,
            native_symbols,
            string_array: strings.0.into_iter().collect(),
        }
    }
}

pub(super) fn column<T, V>(rows: impl IntoIterator<Item = T>, value: impl FnMut(T) -> V) -> Vec<V> {
    rows.into_iter().map(value).collect()
}
