//! Journals each call of the driver's as CUPTI reports it, on the thread that makes it.
//!
//! CUPTI calls back twice, on entry and on exit. The call is journalled on entry, with its stack and
//! with what it does to streams, so that a crash inside the driver still counts it. Nothing here
//! calls CUDA, which CUPTI forbids in a callback.

use std::ffi::{CStr, c_char, c_void};

use crosscut_capture::{KernelName, Operation, begin_call, end_call, note, wants_names};
use crosscut_guest::catching_panics;
use crosscut_journal::{
    Loss, Record,
    cuda::{Cuda, CudaStream, LaunchKind, StreamCall, StreamHandle},
};

use crate::{
    fields::Fields,
    flush,
    functions::{Function, Role, StreamParameter},
    layout::{argument, call},
    pause,
    start::Session,
};

/// What the entry leaves in the call's scratch word if it was journalled. CUPTI does not say what
/// that word holds otherwise, as when callbacks were enabled during the call.
const JOURNALLED: u64 = u64::from_le_bytes(*b"crosscut");

/// # Safety
///
/// Only CUPTI may call this.
pub(crate) unsafe extern "C" fn on_call(_: *mut c_void, domain: u32, id: u32, data: *const u8) {
    let Some(session) = Session::get().filter(|_| domain == argument::DRIVER_DOMAIN) else {
        return;
    };
    let Some(Some(function)) = session.functions.get(id as usize) else { return };
    // SAFETY: in the driver's domain, the data is a `CUpti_CallbackData` for the function of this ID.
    let call = unsafe { Call::new(function, data) };
    catching_panics(|| if call.is_entry() { enter(session, &call) } else { leave(session, &call) });
}

#[inline(always)]
fn enter(session: &Session, call: &Call) {
    let Function { name, class, role, .. } = *call.function;
    call.set_scratch(0);
    if role == Role::DestroyContext {
        flush::before_context_ends();
    }
    if !pause::wants_call(session.journal, call.correlation()) {
        return;
    }
    let symbol = wants_names(session.journal).then(|| call.kernel_symbol()).flatten();
    let kernel = symbol.map(KernelName::borrowed);
    let operation = Operation { kernel: kernel.as_ref(), ..Operation::new(name, class) };
    let about = call.effect_on_entry().map(|effect| Record::Cuda(Cuda::Call(effect)));
    if begin_call(session.journal, &operation, None, about.as_ref()) {
        call.set_scratch(JOURNALLED);
    } else if matches!(role, Role::Launch(..)) {
        session.journal.lose(Loss::Command, 1);
    }
}

#[inline(always)]
fn leave(session: &Session, call: &Call) {
    let has_succeeded = call.has_succeeded();
    if has_succeeded {
        flush::note_driver_is_ready();
    }
    if call.scratch() == JOURNALLED
        && end_call(session.journal, has_succeeded)
        && let Some(created) = call.created_stream()
    {
        note(&Record::Cuda(Cuda::Call(created)));
    }
}

/// What CUPTI says of one call, for the length of one callback.
struct Call<'a> {
    function: &'a Function,
    data: Fields<'a>,
}

impl<'a> Call<'a> {
    /// # Safety
    ///
    /// `data` is what CUPTI gave to the present callback, for `function`.
    unsafe fn new(function: &'a Function, data: *const u8) -> Self {
        // SAFETY: the caller's promise. Only the offsets in `layout::call` are read from it.
        Self { function, data: unsafe { Fields::new(data) } }
    }

    fn is_entry(&self) -> bool {
        self.data.get::<u32>(call::SITE) == call::SITE_ENTER
    }

    fn correlation(&self) -> u32 {
        self.data.get(call::CORRELATION)
    }

    fn context(&self) -> u32 {
        self.data.get(call::CONTEXT_ID)
    }

    fn scratch(&self) -> u64 {
        self.data.follow(call::SCRATCH).map_or(0, |scratch| scratch.get(0))
    }

    fn set_scratch(&self, value: u64) {
        // SAFETY: it is null, or a word that CUPTI keeps for the subscriber during the call.
        if let Some(scratch) = unsafe { self.data.get::<*mut u64>(call::SCRATCH).as_mut() } {
            *scratch = value;
        }
    }

    /// This is known only on exit.
    fn has_succeeded(&self) -> bool {
        self.data.follow(call::RESULT).is_none_or(|result| result.get::<u32>(0) == 0)
    }

    /// In any call but a kernel's launch, that field can hold anything.
    fn kernel_symbol(&self) -> Option<&'a [u8]> {
        if !matches!(self.function.role, Role::Launch(LaunchKind::Kernel, _)) {
            return None;
        }
        let symbol = self.data.get::<*const c_char>(call::SYMBOL);
        // SAFETY: for a launch it is a string that outlasts the callback, or null.
        unsafe { symbol.as_ref().map(|symbol| CStr::from_ptr(symbol).to_bytes()) }
    }

    fn parameters(&self) -> Option<Fields<'a>> {
        self.data.follow(call::PARAMETERS)
    }

    fn handle_at(&self, offset: usize) -> Option<u64> {
        Some(self.parameters()?.get(offset))
    }

    fn stream(&self, handle: Option<u64>) -> CudaStream {
        let handle = match handle {
            Some(0) if self.function.is_per_thread => StreamHandle::PerThread,
            Some(0 | argument::LEGACY_STREAM) => StreamHandle::Legacy,
            Some(argument::PER_THREAD_STREAM) => StreamHandle::PerThread,
            Some(created) => StreamHandle::Created(created),
            None => StreamHandle::Unknown,
        };
        CudaStream { context: self.context(), handle }
    }

    fn stream_at(&self, offset: usize) -> CudaStream {
        self.stream(self.handle_at(offset))
    }

    #[inline(always)]
    fn launch_stream(&self, parameter: StreamParameter) -> CudaStream {
        match parameter {
            StreamParameter::Default => self.stream(Some(0)),
            StreamParameter::At(offset) => self.stream_at(offset),
            StreamParameter::InConfig(offset) => {
                let config = self.parameters().and_then(|parameters| parameters.follow(offset));
                self.stream(config.map(|config| config.get(call::CONFIG_STREAM)))
            }
            StreamParameter::Unknown => self.stream(None),
        }
    }

    #[inline(always)]
    fn effect_on_entry(&self) -> Option<StreamCall> {
        Some(match self.function.role {
            Role::Launch(kind, parameter) => {
                let stream = self.launch_stream(parameter);
                StreamCall::Launch { stream, kind, correlation: self.correlation() }
            }
            Role::Untimed { stream } => StreamCall::Untimed(self.stream_at(stream)),
            Role::RecordEvent { event, stream } => {
                StreamCall::RecordEvent(self.stream_at(stream), self.handle_at(event)?)
            }
            Role::WaitEvent { stream, event } => {
                StreamCall::WaitEvent(self.stream_at(stream), self.handle_at(event)?)
            }
            Role::SynchronizeEvent { event } => {
                StreamCall::SynchronizeEvent(self.handle_at(event)?)
            }
            Role::SynchronizeStream { stream } => {
                StreamCall::SynchronizeStream(self.stream_at(stream))
            }
            Role::SynchronizeContext { context } => {
                // Only the ID of the thread's own context is known.
                let named = context.and_then(|offset| self.handle_at(offset)).unwrap_or(0);
                let is_own = named == 0 || named == self.data.get::<u64>(call::CONTEXT);
                is_own.then(|| StreamCall::SynchronizeContext(self.context()))?
            }
            Role::BeginCapture { stream } => StreamCall::BeginCapture(self.stream_at(stream)),
            Role::EndCapture { stream } => StreamCall::EndCapture(self.stream_at(stream)),
            Role::None | Role::CreateStream { .. } | Role::DestroyContext => return None,
        })
    }

    /// This is known only on exit.
    fn created_stream(&self) -> Option<StreamCall> {
        let Role::CreateStream { result, flags } = self.function.role else { return None };
        let parameters = self.parameters().filter(|_| self.has_succeeded())?;
        let stream = self.stream(Some(parameters.follow(result)?.get(0)));
        let is_blocking = parameters.get::<u32>(flags) & argument::NON_BLOCKING_STREAM == 0;
        Some(StreamCall::Create { stream, is_blocking })
    }
}
