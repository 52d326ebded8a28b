//! The functions that NVTX calls, each with the arguments that its headers state.

use std::ffi::{c_char, c_int, c_void};

use crosscut_journal::{Record, note};

use crate::{
    attributes::{Attributes, Form},
    ranges::{self, UNRECORDED},
    registered::{self, Domain},
};

/// `NvtxGetExportTableFunc_t`.
pub type GetExportTable = unsafe extern "C" fn(u32) -> *const c_void;

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    size: usize,
    module_table: unsafe extern "C" fn(u32, *mut *const *mut *const (), *mut u32) -> c_int,
}

const CALLBACKS_TABLE: u32 = 1;
const CORE_MODULE: u32 = 1;
const CORE2_MODULE: u32 = 5;
/// `NVTX_NO_PUSH_POP_TRACKING`, which is what push and pop return with no tool.
pub(crate) const UNTRACKED: c_int = -2;

type Wide = u32;

/// A list of callbacks, each with its number in NVTX's table.
macro_rules! numbered {
    ($($id:literal $function:expr),* $(,)?) => { &[$(($id, $function as *const ())),*][..] };
}

/// Defines functions for NVTX to call. One that has a result also gives, after `=`, the result
/// that the program gets if the body panics.
macro_rules! callbacks {
    ($(
        fn $name:ident $(<$form:ident>)? ($($parameter:ident: $type:ty),*)
            $(-> $result:ty = $fallback:expr;)? $body:block
    )*) => {$(
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name $(<$form: Form>)? ($($parameter: $type),*) $(-> $result)? {
            // SAFETY: pointers are as NVTX requires of the program, and handles are our own.
            let _result = crosscut_guest::catching_panics(#[inline(always)] || unsafe { $body });
            $(_result.unwrap_or($fallback))?
        }
    )*};
}

pub(crate) use {callbacks, numbered};

/// Fills the tables of one binary or library that uses NVTX, and says whether it could.
///
/// # Safety
///
/// `get_table` must be what NVTX passes to `InitializeInjectionNvtx2`.
pub unsafe fn initialize(get_table: GetExportTable) -> bool {
    let core = numbered![
        1 mark::<Attributes>, 2 mark::<c_char>, 3 mark::<Wide>,
        4 start::<Attributes>, 5 start::<c_char>, 6 start::<Wide>, 7 end,
        8 push::<Attributes>, 9 push::<c_char>, 10 push::<Wide>, 11 pop,
        12 name_category::<c_char>, 13 name_category::<Wide>,
        14 name_thread::<c_char>, 15 name_thread::<Wide>,
    ];
    let core2 = numbered![
        1 mark_in::<Attributes>, 2 start_in::<Attributes>, 3 end_in, 4 push_in::<Attributes>, 5 pop_in,
        8 name_category_in::<c_char>, 9 name_category_in::<Wide>,
        10 register::<c_char>, 11 register::<Wide>,
        12 create_domain::<c_char>, 13 create_domain::<Wide>,
    ];
    // SAFETY: NVTX gives a table of that many places, each null or where it keeps one callback.
    unsafe {
        let Some(callbacks) = get_table(CALLBACKS_TABLE).cast::<Callbacks>().as_ref() else {
            return false;
        };
        for (module, functions) in [(CORE_MODULE, core), (CORE2_MODULE, core2)] {
            let (mut places, mut count) = (std::ptr::null(), 0);
            if (callbacks.module_table)(module, &raw mut places, &raw mut count) == 0
                || places.is_null()
            {
                continue;
            }
            for &(id, function) in functions.iter().filter(|(id, _)| *id < count as usize) {
                (*places.add(id)).as_mut().into_iter().for_each(|place| *place = function);
            }
        }
    }
    true
}

callbacks! {
    fn mark_in<F>(domain: Domain, event: *const F) { ranges::mark(domain, &F::read(event)) }
    fn start_in<F>(domain: Domain, event: *const F) -> u64 = UNRECORDED; { ranges::start(domain, &F::read(event)) }
    fn end_in(_domain: Domain, id: u64) { ranges::end(id) }
    fn push_in<F>(domain: Domain, event: *const F) -> c_int = UNTRACKED; { ranges::push(domain, &F::read(event)); UNTRACKED }
    fn pop_in(domain: Domain) -> c_int = UNTRACKED; { ranges::pop(domain); UNTRACKED }
    fn name_category_in<F>(domain: Domain, number: u32, name: *const F) {
        note(&Record::Category { domain: registered::name(domain), number, name: &F::read(name).name() })
    }

    fn mark<F>(event: *const F) { mark_in(None, event) }
    fn start<F>(event: *const F) -> u64 = UNRECORDED; { start_in(None, event) }
    fn end(id: u64) { end_in(None, id) }
    fn push<F>(event: *const F) -> c_int = UNTRACKED; { push_in(None, event) }
    fn pop() -> c_int = UNTRACKED; { pop_in(None) }
    fn name_category<F>(number: u32, name: *const F) { name_category_in(None, number, name) }

    fn name_thread<F>(tid: u32, name: *const F) { note(&Record::ThreadName { tid, name: &F::read(name).name() }) }
    fn register<F>(domain: Domain, text: *const F) -> Domain = None; { Some(registered::register(domain, &F::read(text).name())) }
    fn create_domain<F>(name: *const F) -> Domain = None; { register(None, name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    callbacks! {
        fn halve(number: c_int) -> c_int = UNTRACKED; {
            assert!(number % 2 == 0, "a bug");
            number / 2
        }
    }

    #[test]
    fn a_callback_that_panics_returns_what_it_would_without_a_tool() {
        // SAFETY: it takes no pointer.
        assert_eq!(unsafe { [halve(4), halve(3)] }, [2, UNTRACKED]);
    }
}
