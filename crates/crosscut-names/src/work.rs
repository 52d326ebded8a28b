//! Names and classes what a GPU is given to do.

use crosscut_trace::{Class, Operation};

/// How the kernels of NCCL and its kin begin.
const COMMUNICATION_PREFIXES: [&str; 4] = ["nccl", "rccl", "msccl", "nvshmem"];

/// How the collectives of PyTorch's symmetric memory, and vLLM's own, begin.
const COLLECTIVE_PREFIXES: [&str; 4] =
    ["multimem_", "one_shot_all_reduce", "two_shot_all_reduce", "cross_device_reduce"];

/// What a command does.
#[derive(Clone, Copy, Debug)]
pub enum Work<'a> {
    /// It runs the kernel of this name, which may be mangled.
    Kernel(&'a str),
    /// It copies in this direction, such as `HtoD`, if that is known.
    Copy(Option<&'a str>, Option<HostMemory>),
    /// It fills memory.
    Fill,
}

/// The kind of memory at the host's end of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostMemory {
    /// Ordinary memory, which the driver must copy through a buffer of its own.
    Pageable,
    /// Memory that the device can reach.
    Pinned,
    /// Memory that the driver moves on demand.
    Unified,
}

impl Work<'_> {
    /// What a trace calls it.
    pub fn operation(self) -> Operation {
        match self {
            Self::Kernel(name) => {
                let name = demangled(name).unwrap_or_else(|| name.into());
                let class =
                    if only_communicates(&name) { Class::Communication } else { Class::Kernel };
                let mut operation = Operation::new("KERNEL", class);
                operation.kernel = Some(name);
                operation
            }
            Self::Copy(direction, memory) => {
                let memory = memory.map(|memory| match memory {
                    HostMemory::Pageable => "PAGEABLE",
                    HostMemory::Pinned => "PINNED",
                    HostMemory::Unified => "UNIFIED",
                });
                let words =
                    Vec::from_iter([Some("MEMCPY"), direction, memory].into_iter().flatten());
                Operation::new(words.join("_").to_ascii_uppercase(), Class::Transfer)
            }
            Self::Fill => Operation::new("MEMSET", Class::Transfer),
        }
    }
}

/// A copy into pageable memory returns only when it is over, even from a call named `Async`.
pub fn blocks_its_caller(command: &Operation) -> bool {
    command.kind == "MEMCPY_DTOH_PAGEABLE"
}

fn demangled(name: &str) -> Option<String> {
    // ROCm names a kernel by its descriptor.
    let symbol = name.strip_suffix(".kd").unwrap_or(name);
    if !symbol.starts_with("_Z") {
        return None;
    }
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}

/// Only the function's own name counts, since any kernel can have NCCL's types as arguments.
fn only_communicates(kernel: &str) -> bool {
    let kernel = kernel.replace("(anonymous namespace)", "");
    let path = kernel.split(['<', '(']).next().unwrap_or_default();
    let function = path.rsplit([' ', ':']).next().unwrap_or_default();
    COMMUNICATION_PREFIXES.iter().chain(&COLLECTIVE_PREFIXES).any(|it| function.starts_with(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_communicates_by_its_own_name_and_not_by_its_arguments() {
        for (name, class) in [
            (
                "ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
                Class::Communication,
            ),
            (
                "void (anonymous namespace)::multimem_all_reduce_kernel<float>(float*)",
                Class::Communication,
            ),
            ("_Z20ncclDevKernel_GenericP11ncclDevComm", Class::Communication),
            ("void pack<ncclDataType_t>(ncclWork*)", Class::Kernel),
            ("void at::native::reduce_kernel<512, 1>(float*)", Class::Kernel),
        ] {
            assert_eq!(Work::Kernel(name).operation().class, class, "{name}");
        }
    }

    #[test]
    fn kernels_are_demangled_where_they_can_be() {
        for (written, name) in [
            ("_ZN2ck4gemmILi4EEEvPf", "void ck::gemm<4>(float*)"),
            ("_Z4fillPf.kd", "fill(float*)"),
            ("_Z4fillPDF16b", "fill(std::bfloat16_t*)"),
            ("_Znonsense", "_Znonsense"),
            ("f", "f"),
        ] {
            assert_eq!(Work::Kernel(written).operation().name(), name);
        }
    }
}
