//! One initialised copy of libpapi, which lives as long as the process.

use std::ffi::{c_int, c_ulong};
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use super::api::{Api, failed};
use super::{fork, namespace};
use crate::raw::{self, Layout};
use crate::{Code, Error, Version};

const EVENTS_VARIABLE: &str = "PAPI_USER_EVENTS_FILE";

pub(crate) struct Library {
    pub(super) api: Api,
    /// Held shared to read counters, and alone for all else. PAPI's own locks leave gaps: making
    /// a set can move the table in which another thread is looking one up.
    pub(super) lock: RwLock<()>,
    pub(super) prepare_thread: namespace::Prepare,
    pub version: Version,
    pub layout: Layout,
    pub events_file: Option<PathBuf>,
}

impl Library {
    /// The copy that the whole process shares.
    pub(crate) fn shared() -> Result<&'static Self, Error> {
        static SHARED: OnceLock<Result<&Library, Error>> = OnceLock::new();
        fork::check()?;
        fork::watch();
        let events_file = || std::env::var_os(EVENTS_VARIABLE).map(PathBuf::from);
        SHARED.get_or_init(|| Self::start(Api::shared()?, Box::new(|| ()), events_file())).clone()
    }

    /// A new copy that only the caller knows of.
    pub(crate) fn private(events_file: Option<&Path>) -> Result<&'static Self, Error> {
        fork::check()?;
        fork::watch();
        let (api, prepare) = namespace::load(EVENTS_VARIABLE, events_file.map(Path::as_os_str))?;
        Self::start(api, prepare, events_file.map(Path::to_owned))
    }

    fn start(
        api: Api,
        prepare_thread: namespace::Prepare,
        events_file: Option<PathBuf>,
    ) -> Result<&'static Self, Error> {
        // SAFETY: this option does not use its pointer.
        let reported = unsafe { (api.PAPI_get_opt)(raw::PAPI_LIB_VERSION, std::ptr::null_mut()) };
        // Before 7.0 it answers only once initialised, but then the wrong version is refused.
        let candidates = match reported {
            ..0 => vec![Version::new(6, 0), Version::new(5, 7)],
            _ => vec![Version::from_code(reported)],
        };
        for version in candidates {
            let layout = Layout::of(version).ok_or(Error::UnknownVersion(version))?;
            events_file.as_deref().map_or(Ok(()), |path| check_events_file(path, version))?;
            // SAFETY: no other thread can reach this copy through this crate yet.
            let result = unsafe { (api.PAPI_library_init)(version.code()) };
            if result == raw::PAPI_EINVAL && reported < 0 {
                continue;
            }
            api.check("PAPI_library_init", result)?;
            // SAFETY: PAPI is initialised, and the function is valid on every thread.
            api.check("PAPI_thread_init", unsafe { (api.PAPI_thread_init)(thread_id) })?;
            let layout = if layout == Layout::V7_2 { api.observed_layout()? } else { layout };
            let lock = RwLock::new(());
            let library = Self { api, lock, prepare_thread, version, layout, events_file };
            return Ok(Box::leak(Box::new(library)));
        }
        Err(failed("the library is older than version 5.7"))
    }
}

impl Api {
    /// The layout that an initialised PAPI 7 really has, whatever version it reports.
    fn observed_layout(&self) -> Result<Layout, Error> {
        let mut option = raw::PAPI_option_t::default();
        // SAFETY: every PAPI has a first component, and on success the union points to its info.
        unsafe {
            let result = (self.PAPI_get_cmp_opt)(raw::PAPI_COMPONENTINFO, &mut option, 0);
            self.check("PAPI_get_cmp_opt", result)?;
            Ok(Layout::of_component(option.cmp_info.cast()))
        }
    }

    /// Turns a negative result into an error.
    #[inline]
    pub(super) fn check(&self, function: &'static str, result: c_int) -> Result<c_int, Error> {
        if result >= raw::PAPI_OK {
            return Ok(result);
        }
        // SAFETY: it returns null or a string in a table that lasts until shutdown.
        let message = unsafe { raw::from_pointer((self.PAPI_strerror)(result)) };
        Err(Error::Papi { function, code: Code(result), message: message.unwrap_or_default() })
    }
}

fn check_events_file(path: &Path, version: Version) -> Result<(), Error> {
    let refuse = |reason| Error::EventsFile { path: path.to_owned(), reason };
    // PAPI would disable its CPU component and say nothing of the file.
    let file = std::fs::File::open(path).and_then(|file| file.metadata());
    if !file.map_err(|error| refuse(error.to_string()))?.is_file() {
        return Err(refuse("it is not a regular file".into()));
    }
    if version == Version::new(7, 2) {
        return Err(refuse("PAPI 7.2 crashes on user-defined events; use 7.1 or earlier".into()));
    }
    Ok(())
}

/// An address that is this thread's alone. Being no kernel id, it is never confused with the
/// record that PAPI makes for a thread that a set attaches to.
unsafe extern "C" fn thread_id() -> c_ulong {
    thread_local!(static ANCHOR: u8 = const { 0 });
    ANCHOR.with(|anchor| std::ptr::from_ref(anchor).addr() as c_ulong)
}
