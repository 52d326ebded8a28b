//! Reads the calling thread's Python frames, from inside a call that Python made.
//!
//! The frames stand still while that call lasts, whether or not it holds the interpreter's lock. There
//! is one exception: an interpreter that shuts down frees the frames of the threads that are still
//! running. That cannot happen to a thread that holds the lock, nor to the main thread, which does
//! the shutting down. Those two read memory directly. Any other thread reads through the kernel,
//! which is slower but cannot crash.
//!
//! Two of the interpreter's functions are called, to find this thread's state and that of the lock's
//! holder. Each only reads a variable.

use std::{
    ffi::CString,
    hash::{Hash, Hasher},
    os::unix::ffi::OsStrExt,
    ptr,
};

use crosscut_guest::on_own_stack;
use crosscut_notice::Notice;
use crosscut_unwind::{AddressSpace, Stack};

use crate::{
    Frame, Interpreter, Memory, PythonStack,
    function::Fingerprint,
    own_memory::{Direct, Guarded},
};

type GetState = unsafe extern "C" fn() -> u64;

/// The Python frames of the thread that uses it.
#[derive(Default)]
pub struct OwnPython {
    state: State,
    stack: PythonStack,
    /// Whether the last stack could be read directly.
    was_direct: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Unseen,
    Unusable,
    Found(Box<Found>),
}

struct Found {
    interpreter: Interpreter,
    own_state: GetState,
    holders_state: GetState,
    is_main_thread: bool,
    guarded: Guarded,
}

impl OwnPython {
    /// Reads the frames that go with the native stack that was just walked.
    ///
    /// # Errors
    ///
    /// Once, if the process has a Python that cannot be read.
    #[inline]
    pub fn read(
        &mut self,
        space: &AddressSpace,
        native: &Stack,
        is_complete: bool,
    ) -> Result<(), Notice> {
        self.stack.frames.clear();
        if !space.has_python() {
            return Ok(());
        }
        if matches!(self.state, State::Unseen)
            && (!is_complete || Interpreter::is_in(space, native))
        {
            self.state = State::Unusable;
            if let Some(found) = on_own_stack(|| Found::new(space))? {
                self.state = State::Found(found);
            }
        }
        if let State::Found(found) = &self.state {
            self.was_direct = found.read(native, is_complete, &mut self.stack);
        }
        Ok(())
    }

    /// Adds what tells those frames from any others.
    #[inline]
    pub fn hash_frames(&self, hasher: &mut impl Hasher) {
        let State::Found(found) = &self.state else { return };
        let Interpreter { ref layout, code_type, .. } = found.interpreter;
        for frame in &self.stack.frames {
            (frame.code, frame.offset).hash(hasher);
            if self.was_direct && Direct.word(frame.code, layout.object.type_of) == Some(code_type)
            {
                Fingerprint::read(&Direct, layout, frame.code).hash(hasher);
            }
        }
    }

    /// Those frames among the native ones, innermost first.
    pub fn interleaved(&mut self, space: &AddressSpace, native: &Stack) -> Vec<Frame> {
        let both = match &mut self.state {
            State::Found(found) if !self.stack.is_empty() => on_own_stack(|| {
                let Found { interpreter, guarded, .. } = &mut **found;
                guarded.refresh();
                interpreter.interleave(guarded, space, native, &self.stack, guarded)
            }),
            _ => None,
        };
        both.unwrap_or_else(|| native.addresses().iter().copied().map(Frame::Native).collect())
    }
}

impl Found {
    fn new(space: &AddressSpace) -> Result<Option<Box<Self>>, Notice> {
        let guarded = Guarded::for_this_thread();
        let Some((interpreter, exports)) = Interpreter::find_with_exports(space, &guarded)? else {
            return Ok(None);
        };
        let function = |name: &str| {
            let address = ptr::with_exposed_provenance::<()>(exports.get(name)? as usize);
            // SAFETY: each function that is asked for takes nothing and returns a pointer.
            Some(unsafe { std::mem::transmute::<*const (), GetState>(address) })
        };
        let holders_state =
            function("PyThreadState_GetUnchecked").or(function("_PyThreadState_UncheckedGet"));
        let Some((own_state, holders_state)) =
            function("PyGILState_GetThisThreadState").zip(holders_state)
        else {
            return Ok(None);
        };
        keep_loaded(space);
        // SAFETY: it takes no pointer.
        let is_main_thread =
            unsafe { libc::syscall(libc::SYS_gettid) } == i64::from(std::process::id());
        Ok(Some(Box::new(Self { interpreter, own_state, holders_state, is_main_thread, guarded })))
    }

    /// Says whether it could read directly.
    #[inline(never)]
    fn read(&self, native: &Stack, is_complete: bool, stack: &mut PythonStack) -> bool {
        if is_complete && !native.addresses().iter().any(|&it| self.interpreter.holds(it)) {
            return false;
        }
        // SAFETY: both work on any thread at any time, and their library stays loaded.
        let (state, holders) = unsafe { ((self.own_state)(), (self.holders_state)()) };
        let is_direct = self.is_main_thread || state == holders;
        let layout = &self.interpreter.layout;
        let read = match state {
            0 => None,
            _ if is_direct => stack.read(&Direct, layout, state),
            _ => {
                self.guarded.refresh();
                stack.read(&self.guarded, layout, state)
            }
        };
        if read.is_none() {
            stack.frames.clear();
        }
        is_direct
    }
}

/// A program that embeds Python could otherwise unload the functions that are called.
fn keep_loaded(space: &AddressSpace) {
    for (image, ..) in space.pythons() {
        if let Ok(path) = CString::new(image.path().as_os_str().as_bytes()) {
            // SAFETY: nothing is loaded, so nothing runs. The second call clears any error.
            unsafe {
                if libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD).is_null() {
                    libc::dlerror();
                }
            }
        }
    }
}
