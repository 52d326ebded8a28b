//! Names CUDA's commands as an import of the same run would.

use crosscut_journal::cuda::{self, CopyEnd, DeviceWork, KernelShape, LaunchKind};
use crosscut_names::{HostMemory, Work};
use crosscut_trace::{Builder, Class, Detail, Id, Operation};
use foldhash::HashMap;

use crate::{
    details::Details,
    labels::{LOST_NAME, Labels},
};

/// Stands for all the commands of a graph's launch, if they were never delivered.
const WHOLE_GRAPH: &str = "[CUDA graph]";

/// What a command did.
#[derive(Clone, Copy)]
pub(super) struct Described {
    pub(super) operation: Id<Operation>,
    pub(super) detail: Option<Id<Detail>>,
}

/// Remembers descriptions, since demangling is slow.
#[derive(Default)]
pub(super) struct Operations {
    by_work: HashMap<DeviceWork, Described>,
    kernels: HashMap<Option<u32>, Id<Operation>>,
}

impl Operations {
    pub(super) fn describe(
        &mut self,
        work: DeviceWork,
        labels: &Labels,
        details: &mut Details,
        builder: &mut Builder,
    ) -> Described {
        *self.by_work.entry(work).or_insert_with(|| {
            let (operation, detail) = match work {
                DeviceWork::Kernel { name, shape } => {
                    let symbol = name.map(|id| labels.text_of(id).unwrap_or(LOST_NAME));
                    let add = || builder.add(kernel_operation(symbol));
                    (*self.kernels.entry(name).or_insert_with(add), shape.map(shape_detail))
                }
                DeviceWork::Copy { ends, host_memory, bytes } => {
                    (builder.add(copy_operation(ends, host_memory)), bytes.map(bytes_detail))
                }
                DeviceWork::Fill { bytes } => {
                    (builder.add(Work::Fill.operation()), bytes.map(bytes_detail))
                }
                _ => (builder.add(Operation::new(LOST_NAME, Class::Other)), None),
            };
            Described { operation, detail: detail.and_then(|detail| details.add(&detail)) }
        })
    }
}

/// A kernel has no symbol at the verbosity `none`.
pub(crate) fn kernel_operation(symbol: Option<&str>) -> Operation {
    let mut operation = Work::Kernel(symbol.unwrap_or_default()).operation();
    operation.kernel = operation.kernel.filter(|_| symbol.is_some());
    operation
}

/// All that a launch alone says of its command, unless its site names a kernel.
pub(super) fn undelivered_operation(kind: LaunchKind) -> Operation {
    match kind {
        LaunchKind::Copy => copy_operation(None, None),
        LaunchKind::Fill => Work::Fill.operation(),
        LaunchKind::Graph => kernel_operation(Some(WHOLE_GRAPH)),
        _ => kernel_operation(None),
    }
}

fn copy_operation(ends: Option<[CopyEnd; 2]>, memory: Option<cuda::HostMemory>) -> Operation {
    let letter = |end| match end {
        CopyEnd::Host => 'H',
        CopyEnd::Device => 'D',
        CopyEnd::Array => 'A',
        CopyEnd::Peer => 'P',
    };
    let direction = ends.map(|[from, to]| format!("{}to{}", letter(from), letter(to)));
    let memory = memory.map(|memory| match memory {
        cuda::HostMemory::Pageable => HostMemory::Pageable,
        cuda::HostMemory::Pinned => HostMemory::Pinned,
        cuda::HostMemory::Managed => HostMemory::Unified,
    });
    Work::Copy(direction.as_deref(), memory).operation()
}

fn bytes_detail(bytes: u64) -> Detail {
    let mut detail = Detail::default();
    detail.bytes = Some(bytes);
    detail
}

fn shape_detail(KernelShape { grid, block, registers, shared_memory }: KernelShape) -> Detail {
    let mut detail = Detail::default();
    detail.fields = vec![
        ("grid".into(), format!("{grid:?}")),
        ("block".into(), format!("{block:?}")),
        ("registers".into(), registers.to_string()),
        ("shared_memory".into(), shared_memory.to_string()),
    ];
    detail
}
