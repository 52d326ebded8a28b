//! The queues that the program has made.

use std::{
    hash::BuildHasher,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use crosscut_journal::Device;
use foldhash::{HashMap, quality::FixedState};

use crate::{backlog::Backlog, cl::*, lock, sites};

/// A released queue stays until its handle is used again, because its events can outlive it.
static QUEUES: LazyLock<Mutex<HashMap<Handle, Arc<Queue>>>> = LazyLock::new(Mutex::default);

pub(crate) struct Queue {
    /// Its ID in the journal; `None` if they have run out.
    pub(crate) id: Option<u32>,
    pub(crate) description: crosscut_journal::Queue,
    /// Whether it can give an event for a barrier, as OpenCL 1.2 can.
    pub(crate) times_barriers: bool,
    /// Whether profiling is on only because the layer asked for it.
    hides_profiling: AtomicBool,
    /// The property list that the program gave, if the layer changed it.
    pub(crate) asked: Option<Vec<u64>>,
    pub(crate) backlog: Mutex<Backlog>,
}

/// How a queue came to be.
pub(crate) struct Creation {
    pub(crate) device: Handle,
    /// The `CL_QUEUE_PROPERTIES` that the program asked for.
    pub(crate) flags: u64,
    pub(crate) was_forced: bool,
    pub(crate) list: Option<Vec<u64>>,
}

impl Queue {
    pub(crate) fn register(next: &'static Dispatch, handle: Handle, made: Creation) {
        let platform =
            info(next.clGetDeviceInfo, made.device, CL_DEVICE_PLATFORM).unwrap_or(Handle::NULL);
        let queue = Self {
            id: crosscut_journal::current().and_then(|journal| journal.new_queue_id()),
            description: crosscut_journal::Queue {
                device: describe(next, platform, made.device),
                out_of_order: made.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
            },
            times_barriers: next.version(platform) >= Some((1, 2)),
            hides_profiling: made.was_forced.into(),
            asked: made.list.filter(|_| made.was_forced),
            backlog: Mutex::default(),
        };
        lock(&QUEUES).insert(handle, Arc::new(queue));
        sites::forget_handles();
        crate::backlog::sweep_at_exit();
    }

    /// A queue that is known only by what the program says of it.
    pub(crate) fn described(id: Option<u32>, description: crosscut_journal::Queue) -> Self {
        let (times_barriers, hides_profiling, asked, backlog) = Default::default();
        Self { id, description, times_barriers, hides_profiling, asked, backlog }
    }

    /// Prefer [`sites::queue`], which takes no lock.
    pub(crate) fn find(handle: Handle) -> Option<Arc<Self>> {
        lock(&QUEUES).get(&handle).cloned()
    }

    pub(crate) fn hides_profiling(&self) -> bool {
        self.hides_profiling.load(Relaxed)
    }

    /// Oclgrind gives times on any queue, so hiding them would break a program that works bare.
    pub(crate) fn hides_times(&self) -> bool {
        self.hides_profiling() && !self.description.device.name.starts_with("Oclgrind")
    }

    pub(crate) fn set_hides_profiling(&self, hides: bool) {
        self.hides_profiling.store(hides, Relaxed);
    }
}

fn describe(next: &Dispatch, platform: Handle, device: Handle) -> Device {
    let get = next.clGetDeviceInfo;
    // Two cards of one model differ in their UUID or, failing that, in their place in the list.
    let uuid = info::<[u8; 16]>(get, device, CL_DEVICE_UUID_KHR).filter(|uuid| *uuid != [0; 16]);
    let place = next.devices(platform).iter().position(|each| *each == device).ok_or(device);
    let place = (uuid.is_none() || place.is_err()).then_some(place);
    let platform = text(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    Device {
        name: text(get, device, CL_DEVICE_NAME).unwrap_or_else(|| "unnamed device".into()),
        identity: FixedState::default().hash_one((platform, uuid, place)),
        resolution_ns: info::<usize>(get, device, CL_DEVICE_PROFILING_TIMER_RESOLUTION).unwrap_or(1)
            as u64,
        is_host: info::<u64>(get, device, CL_DEVICE_TYPE)
            .is_some_and(|kind| kind & CL_DEVICE_TYPE_CPU != 0),
    }
}
