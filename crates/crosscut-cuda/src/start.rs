//! Starts recording, or says why it cannot.
//!
//! The order matters. CUPTI takes one subscriber, so subscribing comes first: if that is refused,
//! another tool may be at work, and nothing else is touched. The clock is registered once, before any
//! kind of record is enabled, or records would be on two clocks. Callbacks come last, when all that
//! they use is in place.

use std::{
    env,
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use crosscut_capture::note;
use crosscut_guest::{catching_panics, without_cancellation};
use crosscut_journal::{Journal, Record, cuda::Cuda, monotonic_ns};
use libloading::os::unix::Library;

use crate::{
    buffers, callback,
    cupti::{Cupti, Status, Subscriber},
    driver::Driver,
    flush,
    functions::Function,
    layout::{kind, overhead, result},
    linker,
    locate::{self, SONAMES},
    notices::{self, Refusal},
};

/// The variable in which a user names the libcupti to load.
pub(crate) const OVERRIDE_VARIABLE: &str = "CROSSCUT_CUPTI";

/// The kind `KERNEL` is not among these, since it would stop kernels from overlapping.
const COMMAND_KINDS: [u32; 4] =
    [kind::CONCURRENT_KERNEL, kind::MEMCPY, kind::PEER_MEMCPY, kind::MEMSET];

static SESSION: OnceLock<Session> = OnceLock::new();

/// What CUPTI's callbacks need.
pub(crate) struct Session {
    pub(crate) cupti: Cupti,
    pub(crate) journal: &'static Journal,
    pub(crate) driver: Option<Driver>,
    /// The recorded functions, by their callbacks' IDs.
    pub(crate) functions: Vec<Option<Function>>,
    /// Whether this release's records of overhead say which call they belong to.
    pub(crate) reads_overhead: bool,
    pid: u32,
}

impl Session {
    #[inline]
    pub(crate) fn get() -> Option<&'static Self> {
        SESSION.get()
    }

    /// The session, unless this is a forked child. CUPTI's threads are not there, so a flush hangs.
    pub(crate) fn unless_forked() -> Option<&'static Self> {
        Self::get().filter(|session| session.pid == std::process::id())
    }
}

/// Starts recording this process's CUDA. The driver calls for this within the first `cuInit`.
pub fn initialize() {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    let Some(journal) = crosscut_journal::current() else { return };
    if HAS_RUN.swap(true, Relaxed) {
        return;
    }
    match catching_panics(|| without_cancellation(|| start(journal))) {
        Some(Ok(())) => note(&Record::Cuda(Cuda::Began)),
        Some(Err(refusal)) => {
            note(&Record::Cuda(Cuda::Refused));
            note(&notices::not_recorded(&refusal).into());
        }
        None => {}
    }
}

fn start(journal: &'static Journal) -> Result<(), Refusal> {
    let driver = Driver::loaded();
    let driver_release = driver.as_ref().and_then(Driver::release);
    let cupti = Cupti::new(find_cupti(driver_release)?).map_err(Refusal::unloadable)?;
    let version = cupti.version().map_err(|status| refusal(&cupti, status))?;
    let major = major_release(version).ok_or(Refusal::UnknownVersion(version))?;
    check_driver(driver_release, major)?;

    let subscriber = cupti.subscribe(callback::on_call).map_err(|it| refusal(&cupti, it))?;
    let session = SESSION.get_or_init(|| Session {
        functions: cupti.callback_names().map(Function::named).collect(),
        cupti,
        journal,
        driver,
        reads_overhead: version >= overhead::FIRST_VERSION,
        pid: std::process::id(),
    });
    if let Err(status) = enable(session, subscriber) {
        COMMAND_KINDS.into_iter().for_each(|kind| session.cupti.disable(kind));
        session.cupti.unsubscribe(subscriber);
        return Err(refusal(&session.cupti, status));
    }
    flush::start();
    Ok(())
}

fn enable(session: &Session, subscriber: Subscriber) -> Result<(), Status> {
    extern "C" fn now_ns() -> u64 {
        monotonic_ns()
    }
    let cupti = &session.cupti;
    cupti.register_clock(now_ns)?;
    cupti.register_buffers(buffers::lend, buffers::take_back)?;
    COMMAND_KINDS.into_iter().try_for_each(|kind| cupti.enable(kind))?;
    for (id, function) in (0..).zip(&session.functions) {
        if function.is_some() {
            cupti.enable_callback(subscriber, id)?;
        }
    }
    if session.reads_overhead {
        // Without these records, loading on demand merely counts as part of its launch.
        let _ = cupti.enable(kind::OVERHEAD);
    }
    Ok(())
}

/// A copy that is loaded already is the only safe one, since two would both hook the driver.
fn find_cupti(driver_release: Option<(u32, u32)>) -> Result<Library, Refusal> {
    if let Some(library) = SONAMES.iter().find_map(|(_, name)| linker::if_loaded(name)) {
        return Ok(library);
    }
    if let Some(path) = env::var_os(OVERRIDE_VARIABLE).filter(|path| !path.is_empty()) {
        return linker::load(&PathBuf::from(path)).map_err(Refusal::unloadable);
    }
    let mut refusal = Refusal::NoCupti;
    for path in locate::cupti_candidates() {
        let is_found = path.is_absolute();
        let fits = check_driver(driver_release, locate::major_of(&path).unwrap_or(0));
        match fits.and_then(|()| linker::load(&path).map_err(Refusal::unloadable)) {
            Ok(library) => return Ok(library),
            // Another copy of that name could break the program that this one is for.
            Err(broken @ Refusal::Unloadable(_)) if is_found => return Err(broken),
            Err(too_new) if is_found => refusal = too_new,
            Err(_) => {}
        }
    }
    Err(refusal)
}

/// The major release of CUDA that a version of CUPTI is for, if its layouts are known.
fn major_release(version: u32) -> Option<u32> {
    match version {
        18 => Some(11),
        19..=28 => Some(12),
        130_000..=139_999 => Some(13),
        _ => None,
    }
}

fn check_driver(driver_release: Option<(u32, u32)>, cupti_major: u32) -> Result<(), Refusal> {
    match driver_release {
        Some(release @ (major, _)) if major < cupti_major => {
            Err(Refusal::OldDriver { release, cupti_major })
        }
        _ => Ok(()),
    }
}

fn refusal(cupti: &Cupti, status: Status) -> Refusal {
    let name = cupti.status_name(status);
    match status {
        result::MULTIPLE_SUBSCRIBERS | result::MAX_LIMIT_REACHED => Refusal::OtherProfiler,
        result::INSUFFICIENT_PRIVILEGES => Refusal::Forbidden,
        result::INVALID_DEVICE => Refusal::NewerGpu,
        _ if !can_have_gpu() => Refusal::NoGpu(name),
        result::NOT_INITIALIZED => Refusal::CannotStart(name),
        _ => Refusal::Other(name),
    }
}

/// Whether NVIDIA's kernel driver, WSL's or a Jetson's is within reach. A container can see the
/// first without its device file, and root's libcuda makes that file even without the driver.
fn can_have_gpu() -> bool {
    let exists = |path: &str| Path::new(path).exists();
    let has_driver = exists("/proc/driver/nvidia") && exists("/dev/nvidiactl");
    has_driver || exists("/dev/dxg") || exists("/dev/nvmap")
}
