//! Walks the calling thread's stack.

use std::{
    cell::RefCell,
    ffi::{CStr, OsStr, c_int, c_void},
    fs,
    marker::PhantomData,
    mem::MaybeUninit,
    ops::Range,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    ptr,
    sync::{Arc, Mutex},
};

use crosscut_guest::on_own_stack;
use framehop::FrameAddress;

use crate::{
    AddressSpace, FileStamp, Image, Mapping, Registers, Stack, Walker,
    known_stacks::{KnownStacks, Word},
    rebuild_file,
};

/// Tables up to this size are copied as soon as their library is seen. Plug-ins and generated
/// code, which are the files that get deleted, have small ones.
const SMALL_TABLES_BYTES: u64 = 64 << 10;

/// This process's code, after the dynamic linker had loaded and unloaded `changes` libraries.
#[derive(Default)]
struct Loaded {
    changes: u64,
    mappings: Vec<Mapping>,
    space: AddressSpace,
}

/// The latest, for other threads to share. Nobody waits for it: a fork can leave it locked.
static LATEST: Mutex<Option<Arc<Loaded>>> = Mutex::new(None);

/// Walks the stack of the thread that made it.
pub struct OwnStack {
    walker: Walker,
    loaded: Arc<Loaded>,
    bounds: Range<u64>,
    known: KnownStacks,
    /// What the latest walk read.
    words: RefCell<Vec<Word>>,
    this_thread: PhantomData<*const ()>,
}

impl OwnStack {
    /// Prepares to walk this thread's stack.
    pub fn new() -> Self {
        let (walker, bounds) = on_own_stack(|| (Walker::default(), own_stack_bounds()));
        let mut own = Self {
            walker,
            loaded: Arc::default(),
            known: KnownStacks::new(bounds.clone()),
            bounds,
            words: RefCell::default(),
            this_thread: PhantomData,
        };
        own.refresh();
        own
    }

    /// Fills `stack` as [`Walker::walk`] does, starting in the caller, and says whether it reached
    /// the thread's start.
    ///
    /// On a stack that the program made itself, as for a coroutine, it finds no callers.
    #[inline(always)]
    pub fn walk(&mut self, stack: &mut Stack) -> bool {
        self.walk_from(Registers::here(), stack)
    }

    #[inline(never)]
    fn walk_from(&mut self, here: Registers, stack: &mut Stack) -> bool {
        let room = if self.bounds.contains(&here.sp) { self.bounds.end - here.sp } else { 0 };
        let read = |address: u64| {
            let is_live = address.wrapping_sub(here.sp) < room.saturating_sub(7);
            // SAFETY: all from a caller's stack pointer to the top of its stack is mapped.
            is_live.then(|| unsafe {
                ptr::with_exposed_provenance::<u64>(address as usize).read_unaligned()
            })
        };
        match self.known.find(here, read) {
            Some(known) => {
                stack.copy_from(known);
                true
            }
            None => self.walk_and_remember(here, read, stack),
        }
    }

    #[inline(never)]
    fn walk_and_remember(
        &mut self,
        here: Registers,
        read: impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> bool {
        self.words.get_mut().clear();
        let read_and_note = |address: u64| {
            read(address).inspect(|&value| self.words.borrow_mut().push(Word { address, value }))
        };
        stack.truncate(0);
        let start = FrameAddress::InstructionPointer(here.ip);
        let walked = self.walker.follow(&self.loaded.space, start, here, &read_and_note, stack);
        if walked.is_ok() {
            self.known.remember(here, self.words.get_mut(), stack);
        }
        walked.is_ok()
    }

    /// The code that walks know of.
    pub fn space(&self) -> &AddressSpace {
        &self.loaded.space
    }

    /// Learns of libraries loaded or unloaded since the last time, and says whether there were any.
    ///
    /// Until then a walk through them is safe but wrong. Call this on meeting a new stack.
    pub fn refresh(&mut self) -> bool {
        let changes = linker_changes();
        if changes == self.loaded.changes {
            return false;
        }
        self.known.clear();
        on_own_stack(|| self.catch_up(changes));
        true
    }

    fn catch_up(&mut self, changes: u64) {
        if let Some(latest) = LATEST.try_lock().ok().and_then(|latest| latest.clone()) {
            self.loaded = latest;
        }
        if changes != self.loaded.changes {
            self.loaded = Arc::new(self.loaded.updated(changes));
            if let Ok(mut latest) = LATEST.try_lock() {
                *latest = Some(self.loaded.clone());
            }
        }
    }
}

impl Default for OwnStack {
    fn default() -> Self {
        Self::new()
    }
}

impl Loaded {
    fn updated(&self, changes: u64) -> Self {
        let (mappings, mut space) = (Mapping::own().unwrap_or_default(), self.space.clone());
        for mapping in mappings.iter().filter(|mapping| !self.knows(mapping)) {
            space.map(mapping, read_image(mapping).map(Arc::new));
        }
        Self { changes, mappings, space }
    }

    /// Whether `mapping` is a library that was there before, and has not been rewritten since.
    fn knows(&self, mapping: &Mapping) -> bool {
        let start = mapping.range.start;
        let Ok(place) = self.mappings.binary_search_by_key(&start, |known| known.range.start)
        else {
            return false;
        };
        // A library that was deleted is still the same one, though its path now says so.
        let known = &self.mappings[place];
        let old_path = known.path.as_os_str().as_bytes();
        let is_same_place = known.range == mapping.range
            && mapping.path.as_os_str().as_bytes().starts_with(old_path);
        // While its path leads somewhere, it leads to what is mapped.
        let stamp_now = fs::metadata(&mapping.path).ok().map(|about| FileStamp::of(&about));
        let stamp_then = self.space.locate(start).map(|(image, _)| image.stamp());
        is_same_place && mapping.has_file() && (stamp_now.is_none() || stamp_now == stamp_then)
    }
}

fn read_image(mapping: &Mapping) -> Option<Image> {
    let file = match mapping.is_in_memory() {
        true => mapping.open_by_link(library_paths()),
        false => mapping.has_file().then(|| Mapping::open(&mapping.path))?.ok(),
    };
    let file = file.or_else(|| rebuild_file(Path::new("/proc/thread-self"), mapping))?;
    let path = mapping.path.clone();
    let image = Image::read(&file, &mapping.path, move || Mapping::open(&path).ok())?;
    image.copy_tables(&file, if mapping.path.is_file() { SMALL_TABLES_BYTES } else { u64::MAX });
    Some(image)
}

fn linker_changes() -> u64 {
    unsafe extern "C" fn first(info: *mut libc::dl_phdr_info, _: usize, sum: *mut c_void) -> c_int {
        // SAFETY: the linker passes a valid `info`, and `sum` is the one below.
        unsafe { *sum.cast::<u64>() = (*info).dlpi_adds + (*info).dlpi_subs };
        1
    }
    let mut sum = 0u64;
    // SAFETY: the callback only writes to `sum`.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut sum).cast()) };
    sum
}

/// The paths by which the dynamic linker loaded its libraries.
pub fn library_paths() -> Vec<PathBuf> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the linker passes a valid `info` with a name, and `paths` is the one below.
        unsafe {
            let name = OsStr::from_bytes(CStr::from_ptr((*info).dlpi_name).to_bytes());
            (*paths.cast::<Vec<PathBuf>>()).push(name.into());
        }
        0
    }
    let mut paths = Vec::<PathBuf>::new();
    // SAFETY: the callback only adds to `paths`.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths
}

/// The addresses of the calling thread's stack; empty if the C library cannot tell.
pub fn own_stack_bounds() -> Range<u64> {
    let (mut attributes, mut low, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are filled, and destroyed once.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    low as u64..low as u64 + size as u64
}
