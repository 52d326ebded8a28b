//! Recognises a process's interpreter, and reads its threads' stacks.

use std::ops::Range;

use crosscut_notice::Notice;
use crosscut_unwind::{AddressSpace, Stack};
use foldhash::HashMap;

use crate::{
    Memory, PythonStack,
    exports::{Exports, Version},
    function::Codes,
    layout::Layout,
    notices, threads,
};

/// The sizes of a frame object's fixed part in 3.9 and 3.10. Later frames are not objects.
const FRAME_SIZES: [(u8, u64); 2] = [(9, 368), (10, 360)];
/// All are forgotten when there are this many, since threads come and go.
const MOST_THREADS: usize = 4096;
/// After this many readings, a generator without a caller is taken to be driven by native code.
const LOOKS_FOR_CALLERS: usize = 6;

/// The CPython of one process.
#[derive(Debug)]
pub struct Interpreter {
    pub(crate) layout: Layout,
    /// Its code, with that of a small `python` that links it.
    code: Vec<Range<u64>>,
    runtime: u64,
    pub(crate) code_type: u64,
    pub(crate) codes: Codes,
    /// Each thread's state, by the thread's ID.
    states: HashMap<u32, u64>,
}

impl Interpreter {
    /// Whether any of the frames of `stack` is in a file that is named like Python. That shows that
    /// the file is wholly loaded, so [`find`](Self::find) can be called.
    pub fn is_in(space: &AddressSpace, stack: &Stack) -> bool {
        space.pythons().any(|(_, code, _)| stack.addresses().iter().any(|it| code.contains(it)))
    }

    /// `None` if the process has no interpreter, or is gone.
    ///
    /// # Errors
    ///
    /// If it is of a release or a build whose layout is not known.
    pub fn find(space: &AddressSpace, memory: &impl Memory) -> Result<Option<Self>, Notice> {
        Ok(Self::find_with_exports(space, memory)?.map(|(interpreter, _)| interpreter))
    }

    pub(crate) fn find_with_exports(
        space: &AddressSpace,
        memory: &impl Memory,
    ) -> Result<Option<(Self, Exports)>, Notice> {
        let exports =
            space.pythons().find_map(|(image, _, bias)| Exports::read(&image.reopen()?, bias));
        let Some(exports) = exports else { return Ok(None) };
        let Some(version) = exports.version(memory) else { return Ok(None) };
        if version.minor < *Layout::KNOWN_MINORS.start() {
            return Err(notices::too_old());
        }
        if !version.is_final || !Layout::KNOWN_MINORS.contains(&version.minor) {
            return Err(notices::unknown_version(version));
        }
        match Self::recognise(space, memory, &exports, version) {
            Some(interpreter) => Ok(Some((interpreter, exports))),
            None if exports.get("_PyRuntime").is_some_and(|it| memory.word(it, 0).is_none()) => {
                Ok(None)
            }
            None => Err(notices::unknown_build(version)),
        }
    }

    /// A build that adds fields, as some debug builds and forks do, has types of other sizes.
    fn recognise(
        space: &AddressSpace,
        memory: &impl Memory,
        exports: &Exports,
        version: Version,
    ) -> Option<Self> {
        let runtime = exports.get("_PyRuntime").filter(|_| space.word_bytes() == 8)?;
        let layout = Layout::of(version.minor, memory, runtime)?;
        let size_of_type = |name| memory.word(exports.get(name)?, layout.object.type_basic_size());
        let frame_size = FRAME_SIZES.into_iter().find(|&(minor, _)| minor == version.minor);
        let is_usual = size_of_type("PyCode_Type")? == layout.code.size
            && size_of_type("PyUnicode_Type")? == layout.object.compact_size + 8
            && frame_size.is_none_or(|(_, size)| size_of_type("PyFrame_Type") == Some(size));
        is_usual.then_some(Self {
            layout,
            code: space.pythons().map(|(_, code, _)| code).collect(),
            runtime,
            code_type: exports.get("PyCode_Type")?,
            codes: Codes::default(),
            states: HashMap::default(),
        })
    }

    /// Whether `address` is in its own code.
    #[inline]
    pub fn holds(&self, address: u64) -> bool {
        self.code.iter().any(|code| code.contains(&address))
    }

    /// Reads the frames of the thread that has the ID `tid` in its own PID namespace. A thread that
    /// the interpreter does not know has none. `None` if they changed under the reading.
    pub fn read_thread(
        &mut self,
        memory: &impl Memory,
        tid: u32,
        stack: &mut PythonStack,
    ) -> Option<()> {
        self.read_once(memory, tid, stack)?;
        if !stack.lacks_callers(memory, &self.layout) {
            return Some(());
        }
        let orphans = stack.frames.clone();
        for _ in 0..LOOKS_FOR_CALLERS {
            memory.refresh();
            self.read_once(memory, tid, stack)?;
            if !stack.lacks_callers(memory, &self.layout) {
                stack.adopt(&orphans);
                break;
            }
        }
        Some(())
    }

    fn read_once(&mut self, memory: &impl Memory, tid: u32, stack: &mut PythonStack) -> Option<()> {
        let layout = &self.layout;
        if let Some(&state) = self.states.get(&tid)
            && threads::is_state_of(memory, layout, state, tid)
            && stack.read(memory, layout, state).is_some()
            && !stack.is_empty()
        {
            return Some(());
        }
        if self.states.len() == MOST_THREADS {
            self.states.clear();
        }
        // A process that is gone must not seem to be one without Python frames.
        memory.word(self.runtime, 0)?;
        stack.frames.clear();
        for state in threads::states_of(memory, layout, self.runtime, tid) {
            stack.read(memory, layout, state)?;
            if !stack.is_empty() {
                self.states.insert(tid, state);
                break;
            }
        }
        Some(())
    }
}
