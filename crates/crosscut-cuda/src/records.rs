//! Turns the activity records of one buffer into the journal's.

use std::ffi::{CStr, c_char, c_void};

use crosscut_capture::{note, wants_detail, wants_names};
use crosscut_journal::{
    Record,
    cuda::{Activity, CopyEnd, Cuda, DeviceWork, HostMemory, KernelShape},
};
use foldhash::HashMap;

use crate::{
    fields::Fields,
    kernel_names,
    layout::{direction, kernel, kind, memory, overhead, transfer},
    pause,
    start::Session,
};

/// This many take about 4 KiB in the journal, which leaves little unused at the end of a chunk.
const BATCH: usize = 200;

/// Journals activities a batch at a time.
pub(crate) struct RecordWriter<'a> {
    session: &'a Session,
    batch: Vec<Activity>,
    /// CUPTI gives all of a kernel's records one string, so its address stands for the name.
    names: HashMap<*const c_char, Option<u32>>,
    wants_names: bool,
    wants_detail: bool,
}

impl<'a> RecordWriter<'a> {
    pub(crate) fn new(session: &'a Session) -> Self {
        Self {
            session,
            batch: Vec::with_capacity(BATCH),
            names: HashMap::default(),
            wants_names: wants_names(session.journal),
            wants_detail: wants_detail(),
        }
    }

    /// # Safety
    ///
    /// `record` is an activity record in a buffer that CUPTI has just returned.
    pub(crate) unsafe fn add(&mut self, record: *const u8) {
        // SAFETY: a record starts with its kind, and only that kind's offsets are read from it.
        let record = unsafe { Fields::new(record) };
        let activity = match record.get::<u32>(0) {
            kind::CONCURRENT_KERNEL => self.kernel(record),
            kind::MEMCPY => transfer(record, transfer::CORRELATION, self.copy(record)),
            kind::PEER_MEMCPY => transfer(record, transfer::PEER_CORRELATION, self.copy(record)),
            kind::MEMSET => {
                let fill = DeviceWork::Fill { bytes: self.bytes(record) };
                transfer(record, transfer::CORRELATION, fill)
            }
            kind::OVERHEAD if self.session.reads_overhead => return self.add_overhead(record),
            _ => return,
        };
        if pause::wants_record(self.session.journal, activity.correlation) {
            self.batch.push(activity);
        }
        if self.batch.len() == BATCH {
            self.write_batch();
        }
    }

    pub(crate) fn write_batch(&mut self) {
        if !self.batch.is_empty() {
            let batch = std::mem::replace(&mut self.batch, Vec::with_capacity(BATCH));
            note(&Record::Cuda(Cuda::Activities(batch)));
        }
    }

    fn kernel(&mut self, record: Fields) -> Activity {
        let name = self.wants_names.then(|| self.name_id(record.get(kernel::NAME))).flatten();
        let shape = self.wants_detail.then(|| KernelShape {
            grid: record.get(kernel::GRID),
            block: record.get(kernel::BLOCK),
            registers: record.get(kernel::REGISTERS),
            shared_memory: u32::saturating_add(
                record.get(kernel::STATIC_SHARED_MEMORY),
                record.get(kernel::DYNAMIC_SHARED_MEMORY),
            ),
        });
        let start_ns = record.get(kernel::START);
        Activity {
            correlation: record.get(kernel::CORRELATION),
            device: record.get(kernel::DEVICE),
            stream: record.get(kernel::STREAM),
            start_ns,
            running_ns: u64::wrapping_sub(record.get(kernel::END), start_ns),
            work: DeviceWork::Kernel { name, shape },
        }
    }

    fn name_id(&mut self, symbol: *const c_char) -> Option<u32> {
        *self.names.entry(symbol).or_insert_with(|| {
            // SAFETY: a kernel's record has a string that CUPTI keeps, or null.
            let text = unsafe { CStr::from_ptr(symbol.as_ref()?) };
            kernel_names::label_id(self.session.journal, text.to_bytes())
        })
    }

    fn copy(&self, record: Fields) -> DeviceWork {
        let kinds = [transfer::SOURCE_MEMORY, transfer::DESTINATION_MEMORY];
        DeviceWork::Copy {
            ends: copy_ends(record.get(transfer::DIRECTION)),
            host_memory: host_memory(kinds.map(|offset| record.get(offset))),
            bytes: self.bytes(record),
        }
    }

    fn bytes(&self, record: Fields) -> Option<u64> {
        self.wants_detail.then(|| record.get(transfer::BYTES))
    }

    fn add_overhead(&self, record: Fields) {
        let correlation = record.get(overhead::CORRELATION);
        match record.get(overhead::KIND) {
            overhead::COMPILING | overhead::LOADING_MODULE | overhead::LOADING_FUNCTION
                if pause::wants_record(self.session.journal, correlation) =>
            {
                let start_ns = record.get(overhead::START);
                let end_ns = record.get(overhead::END);
                note(&Record::Cuda(Cuda::Loading { correlation, start_ns, end_ns }));
            }
            overhead::COMMAND_BUFFER_FULL => {
                // SAFETY: CUPTI's header says that whoever gets the record must free this.
                unsafe { libc::free(record.get::<*mut c_void>(overhead::DATA)) };
            }
            _ => {}
        }
    }
}

fn transfer(record: Fields, correlation_offset: usize, work: DeviceWork) -> Activity {
    let start_ns = record.get(transfer::START);
    Activity {
        correlation: record.get(correlation_offset),
        device: record.get(transfer::DEVICE),
        stream: record.get(transfer::STREAM),
        start_ns,
        running_ns: u64::wrapping_sub(record.get(transfer::END), start_ns),
        work,
    }
}

fn copy_ends(direction: u8) -> Option<[CopyEnd; 2]> {
    use CopyEnd::{Array, Device, Host, Peer};
    Some(match direction {
        direction::HOST_TO_DEVICE => [Host, Device],
        direction::DEVICE_TO_HOST => [Device, Host],
        direction::HOST_TO_ARRAY => [Host, Array],
        direction::ARRAY_TO_HOST => [Array, Host],
        direction::ARRAY_TO_ARRAY => [Array, Array],
        direction::ARRAY_TO_DEVICE => [Array, Device],
        direction::DEVICE_TO_ARRAY => [Device, Array],
        direction::DEVICE_TO_DEVICE => [Device, Device],
        direction::HOST_TO_HOST => [Host, Host],
        direction::PEER_TO_PEER => [Peer, Peer],
        _ => return None,
    })
}

/// The slower kind counts, if both ends are the host's.
fn host_memory(kinds: [u8; 2]) -> Option<HostMemory> {
    let slowest_first = [
        (memory::PAGEABLE, HostMemory::Pageable),
        (memory::PINNED, HostMemory::Pinned),
        (memory::MANAGED, HostMemory::Managed),
    ];
    slowest_first.into_iter().find(|(kind, _)| kinds.contains(kind)).map(|(_, memory)| memory)
}
