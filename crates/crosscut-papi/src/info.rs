//! What PAPI reports about the machine, the program and itself, as owned values.

use std::ops::Range;

use crate::{Domain, Granularity};

/// Declares plain data that can be compared, stored, and built up from its default.
macro_rules! plain {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        $item
    )*};
}

plain! {
    /// How the dynamic loader is told to preload a library.
    pub struct Preload {
        /// The variable that lists libraries, such as `LD_PRELOAD`.
        pub library_variable: String,
        /// The byte between its entries.
        pub library_separator: u8,
        /// The variable that lists folders, such as `LD_LIBRARY_PATH`.
        pub directory_variable: String,
        /// The byte between its entries.
        pub directory_separator: u8,
    }

    /// Where a program or library lies in memory.
    pub struct AddressMap {
        /// Its file.
        pub name: String,
        /// Its code.
        pub text: Range<usize>,
        /// Its initialised data.
        pub data: Range<usize>,
        /// Its zeroed data.
        pub bss: Range<usize>,
    }

    /// The running program.
    pub struct ExecutableInfo {
        /// Its full path.
        pub path: String,
        /// Where it lies in memory.
        pub map: AddressMap,
    }

    /// The machine.
    pub struct HardwareInfo {
        /// CPUs in each NUMA node.
        pub cpus_per_node: i32,
        /// Hardware threads in each core.
        pub threads_per_core: i32,
        /// Cores in each socket.
        pub cores_per_socket: i32,
        /// Sockets.
        pub sockets: i32,
        /// NUMA nodes.
        pub nodes: i32,
        /// CPUs in all.
        pub total_cpus: i32,
        /// PAPI's number for the vendor.
        pub vendor: i32,
        /// The vendor's name.
        pub vendor_name: String,
        /// The model's number.
        pub model: i32,
        /// The model's name.
        pub model_name: String,
        /// The CPU's revision.
        pub revision: f32,
        /// The family in CPUID.
        pub cpuid_family: i32,
        /// The model in CPUID.
        pub cpuid_model: i32,
        /// The stepping in CPUID.
        pub cpuid_stepping: i32,
        /// The highest clock rate.
        pub max_mhz: i32,
        /// The lowest clock rate.
        pub min_mhz: i32,
        /// The memory hierarchy, from level 1 outwards.
        pub memory: Vec<MemoryLevel>,
        /// Whether this is a virtual machine.
        pub virtualized: bool,
        /// The hypervisor's vendor.
        pub hypervisor: String,
        /// The hypervisor's version.
        pub hypervisor_version: String,
    }

    /// One level of the memory hierarchy.
    pub struct MemoryLevel {
        /// Its TLBs.
        pub tlbs: Vec<Tlb>,
        /// Its caches.
        pub caches: Vec<Cache>,
    }

    /// A translation look-aside buffer.
    pub struct Tlb {
        /// Its `PAPI_MH_TYPE_` bits.
        pub kind: i32,
        /// How many entries it holds.
        pub entries: i32,
        /// The size of the pages that it maps.
        pub page_size: i32,
        /// Its number of ways.
        pub associativity: i32,
    }

    /// A cache.
    pub struct Cache {
        /// Its `PAPI_MH_TYPE_` bits.
        pub kind: i32,
        /// Its size.
        pub bytes: i32,
        /// The size of a line.
        pub line_bytes: i32,
        /// How many lines it holds.
        pub lines: i32,
        /// Its number of ways.
        pub associativity: i32,
    }

    /// A component: one source of events.
    pub struct ComponentInfo {
        /// Its name, such as `perf_event`.
        pub name: String,
        /// A shorter name.
        pub short_name: String,
        /// What it counts.
        pub description: String,
        /// Its version.
        pub version: String,
        /// The version of the library beneath it.
        pub support_version: String,
        /// The version of the driver beneath it.
        pub kernel_version: String,
        /// Why it does not work here, or `None` if it does.
        pub disabled: Option<String>,
        /// Its place in PAPI's list.
        pub index: i32,
        /// How many events it can count at once.
        pub counters: i32,
        /// How many it can count when they take turns.
        pub multiplexed_counters: i32,
        /// How many presets it defines.
        pub preset_events: i32,
        /// How many native events it has.
        pub native_events: i32,
        /// The domain of a new set.
        pub default_domain: Domain,
        /// The domains that it has.
        pub domains: Domain,
        /// The granularity of a new set, if it has one.
        pub default_granularity: Option<Granularity>,
        /// The granularities that it has.
        pub granularities: Vec<Granularity>,
        /// The signal that an overflow raises.
        pub interrupt_signal: i32,
        /// The performance monitoring units that it drives.
        pub pmus: Vec<String>,
        /// What it can do.
        pub features: ComponentFeatures,
    }
}

bitflags::bitflags! {
    /// What a component can do.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct ComponentFeatures: u32 {
        /// The hardware interrupts on overflow.
        const HARDWARE_INTERRUPT = 1 << 0;
        /// Those interrupts are precise.
        const PRECISE_INTERRUPT = 1 << 1;
        /// It uses POSIX timers.
        const POSIX_TIMERS = 1 << 2;
        /// The kernel can profile.
        const KERNEL_PROFILE = 1 << 3;
        /// The kernel can multiplex.
        const KERNEL_MULTIPLEX = 1 << 4;
        /// It reads counters without a system call.
        const FAST_COUNTER_READ = 1 << 5;
        /// It reads wall time without a system call.
        const FAST_REAL_TIMER = 1 << 6;
        /// It reads CPU time without a system call.
        const FAST_VIRTUAL_TIMER = 1 << 7;
        /// A set can count another thread.
        const ATTACH = 1 << 8;
        /// That thread must be stopped with `ptrace` first.
        const ATTACH_NEEDS_PTRACE = 1 << 9;
        /// Its events have unit masks.
        const UNIT_MASKS = 1 << 10;
        /// A set can count one CPU.
        const CPU = 1 << 11;
        /// A set can count the threads and processes that its thread starts.
        const INHERIT = 1 << 12;
    }
}
