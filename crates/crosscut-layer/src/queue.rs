//! The queues that the program has made.

use std::{
    hash::BuildHasher,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{
            AtomicBool, AtomicU32, AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use crosscut_journal::{CommandId, Device, current};
use foldhash::{HashMap, quality::FixedState};

use crate::{
    backlog::{Backlog, Pending},
    cl::*,
    lock::lock,
    quirks::Quirks,
};

/// A released queue stays until its handle is used again, because its events can outlive it.
static QUEUES: LazyLock<Mutex<HashMap<Handle, Arc<Queue>>>> = LazyLock::new(Mutex::default);

pub(crate) struct Queue {
    /// Where calls about its events go.
    pub(crate) driver: &'static Dispatch,
    /// What the journal knows it by.
    pub(crate) captured: crosscut_capture::Queue,
    /// Whether it can give an event for a barrier, as OpenCL 1.2 can.
    pub(crate) times_barriers: bool,
    /// Whether profiling is on only because the layer asked for it.
    hides_profiling: AtomicBool,
    /// The property list that the program gave, if the layer changed it.
    pub(crate) asked: Option<Vec<u64>>,
    pub(crate) quirks: Quirks,
    /// How many references the program has.
    pub(crate) references: AtomicU32,
    pub(crate) backlog: Mutex<Backlog<CommandRef>>,
    /// How many commands the backlog has been given.
    enqueued: AtomicU64,
    /// Every later command follows those whose numbers are below this, because of a barrier.
    barrier_end: AtomicU64,
    /// Where the next look at an out-of-order queue's oldest commands starts.
    pub(crate) resume_from: AtomicU64,
}

/// A command that is or was in a queue's backlog.
pub(crate) struct CommandRef {
    pub(crate) queue: Arc<Queue>,
    pub(crate) number: u64,
    /// `None` if it was not journalled.
    pub(crate) id: Option<CommandId>,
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
        let platform_name = text(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
        let device = describe(next, platform, platform_name.as_deref(), made.device);
        let out_of_order = made.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
        let queue = Self {
            driver: next,
            quirks: Quirks::of(&platform_name.unwrap_or_default(), &device.name),
            captured: crosscut_capture::Queue::new(current(), device, out_of_order),
            times_barriers: next.version(platform) >= Some((1, 2)),
            hides_profiling: made.was_forced.into(),
            asked: made.list.filter(|_| made.was_forced),
            references: 1.into(),
            backlog: Mutex::default(),
            enqueued: 0.into(),
            barrier_end: 0.into(),
            resume_from: 0.into(),
        };
        lock(&QUEUES).insert(handle, Arc::new(queue));
    }

    pub(crate) fn all() -> Vec<Arc<Self>> {
        lock(&QUEUES).values().cloned().collect()
    }

    /// Commands with lower numbers than this reached the driver before whatever the caller does next.
    #[inline]
    pub(crate) fn enqueued(&self) -> u64 {
        self.enqueued.load(Acquire)
    }

    /// The [`Pending::follows`] of a command that is about to be enqueued. `awaits_all` is for a
    /// marker or a barrier that has no wait list.
    #[inline]
    pub(crate) fn next_follows(&self, awaits_all: bool) -> u64 {
        if self.captured.is_out_of_order() && !awaits_all {
            self.barrier_end.load(Acquire)
        } else {
            self.enqueued()
        }
    }

    /// Adds to the backlog, and gives the command's number and how many are held now.
    #[inline(always)]
    pub(crate) fn hold(
        &self,
        command: Pending,
        wait_list: Option<Box<[CommandRef]>>,
        is_full_barrier: bool,
    ) -> (u64, usize) {
        let follows = command.follows;
        let mut backlog = lock(&self.backlog);
        let number = backlog.hold(command, wait_list);
        self.enqueued.store(number + 1, Release);
        if is_full_barrier {
            // Another thread's commands may lie between those that it follows and itself.
            self.barrier_end
                .fetch_max(if follows == number { number + 1 } else { follows }, Release);
        }
        (number, backlog.len())
    }

    /// Prefer [`handles::queue`](crate::handles::queue), which takes no lock.
    pub(crate) fn find(handle: Handle) -> Option<Arc<Self>> {
        lock(&QUEUES).get(&handle).cloned()
    }

    pub(crate) fn hides_profiling(&self) -> bool {
        self.hides_profiling.load(Relaxed)
    }

    pub(crate) fn hides_times(&self) -> bool {
        self.hides_profiling() && !self.quirks.always_gives_times
    }

    pub(crate) fn set_hides_profiling(&self, hides: bool) {
        self.hides_profiling.store(hides, Relaxed);
    }
}

fn describe(
    next: &Dispatch,
    platform: Handle,
    platform_name: Option<&str>,
    device: Handle,
) -> Device {
    let get = next.clGetDeviceInfo;
    // Two cards of one model differ in their UUID or, failing that, in their place in the list.
    let uuid = info::<[u8; 16]>(get, device, CL_DEVICE_UUID_KHR).filter(|uuid| *uuid != [0; 16]);
    let place = next.devices(platform).iter().position(|each| *each == device);
    // A sub-device is not in the list and has its parent's UUID, so only its handle tells.
    let sub_device = place.is_none().then_some(device);
    let place = place.filter(|_| uuid.is_none());
    Device {
        name: text(get, device, CL_DEVICE_NAME).unwrap_or_else(|| "unnamed device".into()),
        identity: FixedState::default().hash_one((platform_name, uuid, place, sub_device)),
        resolution_ns: info::<usize>(get, device, CL_DEVICE_PROFILING_TIMER_RESOLUTION).unwrap_or(1)
            as u64,
        is_host: info::<u64>(get, device, CL_DEVICE_TYPE)
            .is_some_and(|kind| kind & CL_DEVICE_TYPE_CPU != 0),
    }
}
