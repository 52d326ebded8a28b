//! Calls into libpapi, from a thread that it knows and under its lock.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::{PoisonError, RwLockWriteGuard};

use super::{Library, fork};
use crate::raw::{self, EventInfoBuffer, PAPI_option_t, Target};
use crate::{Domain, Error, OptionKind, PapiOption};

/// Calls a function of the table, and turns a negative result into an error that names it.
macro_rules! papi {
    ($library:expr, $function:ident($($argument:expr),*)) => {
        $library.api.check(stringify!($function), ($library.api.$function)($($argument),*))
    };
}

/// Keeps this thread known to a library. Each set shares it, so it outlives them.
struct Registration(&'static Library);

thread_local! {
    static REGISTRATIONS: RefCell<Vec<Rc<Registration>>> = const { RefCell::new(Vec::new()) };
}

impl Drop for Registration {
    fn drop(&mut self) {
        // The main thread's destructors run before exit handlers, in which C code may use PAPI.
        #[cfg(target_os = "linux")]
        // SAFETY: these calls have no preconditions.
        if unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() } {
            return;
        }
        if let Ok(_alone) = self.0.exclude() {
            // SAFETY: the thread is registered and has no sets left.
            unsafe { (self.0.api.PAPI_unregister_thread)() };
        }
    }
}

impl Library {
    fn exclude(&self) -> Result<RwLockWriteGuard<'_, ()>, Error> {
        fork::check()?;
        Ok(self.lock.write().unwrap_or_else(PoisonError::into_inner))
    }

    /// Takes the lock, and tells PAPI of this thread if it is new.
    pub(crate) fn enter(&'static self) -> Result<Call, Error> {
        let _alone = self.exclude()?;
        let thread = REGISTRATIONS.try_with(|registrations| {
            let mut registrations = registrations.borrow_mut();
            if let Some(known) = registrations.iter().find(|each| std::ptr::eq(each.0, self)) {
                return Ok(known.clone());
            }
            (self.prepare_thread)();
            // SAFETY: PAPI is initialised for threads, and we hold the lock.
            unsafe { papi!(self, PAPI_register_thread()) }?;
            let registration = Rc::new(Registration(self));
            registrations.push(registration.clone());
            Ok(registration)
        });
        Ok(Call { _alone, library: self, thread: thread.map_err(|_| Error::ThreadEnding)?? })
    }
}

/// The right to call PAPI: while it lives, the thread is registered and holds the lock.
pub(crate) struct Call {
    _alone: RwLockWriteGuard<'static, ()>,
    library: &'static Library,
    thread: Rc<Registration>,
}

impl Call {
    /// Reads an option. The kind must be one that PAPI can get, on a live target of its scope.
    pub(crate) fn get(&self, kind: OptionKind, target: Target) -> Result<PapiOption, Error> {
        let (library, code) = (self.library, kind.code());
        let mut raw = PAPI_option_t::default();
        let Target { event_set: eventset, component: def_cidx } = target;
        // SAFETY: the union is zeroed and names its set where the member keeps it. What PAPI
        // points it to is copied before the lock is released.
        unsafe {
            match kind {
                OptionKind::DefDomain | OptionKind::DefGranularity | OptionKind::CmpInfo => {
                    let value = papi!(library, PAPI_get_cmp_opt(code, &mut raw, def_cidx))?;
                    // These two come back as the return code.
                    if kind == OptionKind::DefDomain {
                        return Ok(PapiOption::DefDomain(Domain::from_bits_retain(value)));
                    } else if kind == OptionKind::DefGranularity {
                        return Ok(PapiOption::DefGranularity(value.try_into()?));
                    }
                    return PapiOption::from_raw(kind, &raw, library.layout);
                }
                // For a set without a CPU, PAPI would follow a null pointer.
                OptionKind::Cpu if self.state(eventset)? & raw::PAPI_CPU_ATTACHED == 0 => {
                    return Ok(PapiOption::Cpu(None));
                }
                OptionKind::Domain | OptionKind::Granularity => raw.domain.eventset = eventset,
                _ => raw.inherit.eventset = eventset,
            }
            papi!(library, PAPI_get_opt(code, &mut raw))?;
            PapiOption::from_raw(kind, &raw, library.layout)
        }
    }

    /// Writes an option. It must be one that PAPI can set, on a live target of its scope.
    pub(crate) fn set(&self, option: &PapiOption, target: Target) -> Result<(), Error> {
        let mut raw = option.to_raw(target, self.library.layout)?;
        // SAFETY: the union holds the member that its code stands for.
        unsafe {
            if let PapiOption::Debug(level) = option {
                // Fetch PAPI's handler, which does the printing, so as not to replace it.
                papi!(self.library, PAPI_get_opt(raw.code(), raw.as_raw_mut()))?;
                raw.as_raw_mut().debug.level = *level as c_int;
            }
            papi!(self.library, PAPI_set_opt(raw.code(), raw.as_raw_mut())).map(drop)
        }
    }

    fn state(&self, set: c_int) -> Result<c_int, Error> {
        let mut state = 0;
        // SAFETY: the pointer is valid.
        unsafe { papi!(self.library, PAPI_state(set, &mut state)) }.map(|_| state)
    }

    pub(crate) fn component_count(&self) -> Result<c_int, Error> {
        // SAFETY: it takes no arguments.
        unsafe { papi!(self.library, PAPI_num_components()) }
    }

    /// The codes of one class of events: those of `component`, or else the library's.
    pub(crate) fn event_codes(
        &self,
        class: c_int,
        component: Option<c_int>,
    ) -> impl Iterator<Item = c_int> {
        let api = &self.library.api;
        let (mut code, mut step) = (class, raw::PAPI_ENUM_FIRST);
        std::iter::from_fn(move || {
            // SAFETY: the pointer is valid, and holds the class or the code that PAPI last gave.
            let result = unsafe {
                match component {
                    Some(index) => (api.PAPI_enum_cmp_event)(&mut code, step, index),
                    None => (api.PAPI_enum_event)(&mut code, step),
                }
            };
            step = raw::PAPI_ENUM_EVENTS;
            (result == raw::PAPI_OK).then_some(code)
        })
    }

    pub(crate) fn event_code(&self, name: &CStr) -> Result<c_int, Error> {
        let mut code = 0;
        // SAFETY: both pointers are valid.
        unsafe { papi!(self.library, PAPI_event_name_to_code(name.as_ptr(), &mut code)) }?;
        Ok(code)
    }

    pub(crate) fn event_info(&self, code: c_int) -> Result<Box<EventInfoBuffer>, Error> {
        let mut info = Box::new(raw::zeroed());
        // SAFETY: the buffer is as large as any supported version's structure.
        unsafe { papi!(self.library, PAPI_get_event_info(code, &mut *info)) }?;
        Ok(info)
    }

    /// A new set of `component`, which must not be disabled.
    pub(crate) fn create_set(self, component: c_int) -> Result<SetHandle, Error> {
        let (library, mut id) = (self.library, raw::PAPI_NULL);
        // SAFETY: the pointer is valid, and then holds a set without a component.
        let assigned = unsafe {
            papi!(library, PAPI_create_eventset(&mut id))?;
            papi!(library, PAPI_assign_eventset_component(id, component))
        };
        // Dropping the handle takes the lock.
        drop(self._alone);
        let handle = SetHandle { id, events: 0, thread: self.thread };
        assigned.map(|_| handle)
    }
}

/// A live event set of this thread.
pub(crate) struct SetHandle {
    id: c_int,
    events: usize,
    thread: Rc<Registration>,
}

impl SetHandle {
    pub(crate) fn id(&self) -> c_int {
        self.id
    }

    pub(crate) fn events(&self) -> usize {
        self.events
    }

    pub(crate) fn enter(&self) -> Result<Call, Error> {
        let library = self.thread.0;
        Ok(Call { _alone: library.exclude()?, library, thread: self.thread.clone() })
    }

    pub(crate) fn add(&mut self, call: &Call, code: c_int) -> Result<(), Error> {
        // SAFETY: the set is live, and PAPI gave out the code.
        unsafe {
            let added = papi!(call.library, PAPI_add_event(self.id, code));
            self.events = papi!(call.library, PAPI_num_events(self.id))? as usize;
            added.map(drop)
        }
    }

    pub(crate) fn start(&self) -> Result<(), Error> {
        let call = self.enter()?;
        // SAFETY: the set is live.
        unsafe { papi!(call.library, PAPI_start(self.id)) }.map(drop)
    }

    pub(crate) fn reset(&self) -> Result<(), Error> {
        let call = self.enter()?;
        // SAFETY: the set is live.
        unsafe { papi!(call.library, PAPI_reset(self.id)) }.map(drop)
    }

    pub(crate) fn stop(&self) -> Result<Vec<i64>, Error> {
        let (call, mut counts) = (self.enter()?, vec![0; self.events]);
        // SAFETY: the set is live, and there is room for a count of each event.
        unsafe { papi!(call.library, PAPI_stop(self.id, counts.as_mut_ptr())) }.map(|_| counts)
    }

    #[inline]
    pub(crate) fn read(&self, counts: &mut [i64]) -> Result<(), Error> {
        if counts.len() != self.events {
            return Err(Error::BufferLength { events: self.events, buffer: counts.len() });
        }
        fork::check()?;
        let library = self.thread.0;
        let _shared = library.lock.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the set is live, and there is room for a count of each event.
        unsafe { papi!(library, PAPI_read(self.id, counts.as_mut_ptr())) }.map(drop)
    }
}

impl Drop for SetHandle {
    fn drop(&mut self) {
        // In a forked child this fails, as it must: stopping would stop the parent's counters.
        let Ok(call) = self.enter() else { return };
        let api = &call.library.api;
        // SAFETY: the set is live until the last call, and `PAPI_stop` accepts null.
        unsafe {
            if call.state(self.id).is_ok_and(|state| state & raw::PAPI_RUNNING != 0) {
                (api.PAPI_stop)(self.id, null_mut());
            }
            (api.PAPI_cleanup_eventset)(self.id);
            (api.PAPI_destroy_eventset)(&mut self.id);
        }
    }
}
