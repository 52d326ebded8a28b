//! Why the kernel refused an event, and the cure.

use std::{fs, io};

use crate::{Cause, PerfEvent, Unavailable, cores};

const CAP_SYS_ADMIN: u32 = 21;
const CAP_PERFMON: u32 = 38;

/// Explains the `error` with which `perf_event_open` refused to count or sample `event`.
pub fn explain_refusal(error: &io::Error, event: PerfEvent) -> Unavailable {
    System::read().explain(error, event)
}

/// The settings that decide what the kernel allows.
pub(crate) struct System {
    pub paranoid: Option<i32>,
    /// The processor's performance monitoring units; `None` where sysfs is hidden.
    pub pmus: Option<Vec<String>>,
    privileged: bool,
    seccomp: bool,
}

impl System {
    pub(crate) fn read() -> Self {
        let paranoid = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
        let status = fs::read_to_string("/proc/thread-self/status").unwrap_or_default();
        let field = |name| {
            let value = status.lines().find_map(|line| line.strip_prefix(name));
            value.and_then(|value| u64::from_str_radix(value.trim(), 16).ok()).unwrap_or(0)
        };
        // Capabilities held in a user namespace count for nothing here.
        let uid_map = fs::read_to_string("/proc/self/uid_map");
        let contained = uid_map.is_ok_and(|map| !map.contains("4294967295"));
        Self {
            paranoid: paranoid.ok().and_then(|level| level.trim().parse().ok()),
            pmus: cores::pmu_names(),
            privileged: !contained
                && field("CapEff:") & (1 << CAP_SYS_ADMIN | 1 << CAP_PERFMON) != 0,
            seccomp: field("Seccomp:") != 0,
        }
    }

    /// The explanation for every hardware event, if the machine has no counters.
    pub(crate) fn no_pmu(&self) -> Option<Unavailable> {
        let message = "this machine has no hardware counters, as is usual in a virtual machine; \
                       use bare metal, or turn on the hypervisor's virtual PMU";
        self.pmus.as_ref()?.is_empty().then(|| Unavailable::new(Cause::NoPmu, message))
    }

    fn explain(&self, error: &io::Error, event: PerfEvent) -> Unavailable {
        // No permission would help, so this comes first.
        if let Some(no_pmu) = self.no_pmu().filter(|_| event.is_hardware()) {
            return no_pmu;
        }
        let allowed = if event.kernel { 1 } else { 2 };
        let too_paranoid = self.paranoid.filter(|level| *level > allowed && !self.privileged);
        let (cause, message) = match (error.raw_os_error().unwrap_or(0), too_paranoid) {
            (libc::EPERM | libc::ENOSYS, _) if self.seccomp => (
                Cause::Sandbox,
                "a seccomp filter blocks perf_event_open, as containers do by default; \
                 start the container with \"--cap-add PERFMON\""
                    .into(),
            ),
            (libc::EACCES | libc::EPERM, Some(level)) => (
                Cause::Paranoid,
                format!(
                    "{}kernel.perf_event_paranoid is {level}; \
                     run \"sudo sysctl kernel.perf_event_paranoid={allowed}\"",
                    if event.kernel { "it is counted in the kernel, and " } else { "" }
                ),
            ),
            (libc::EACCES | libc::EPERM, None) => (
                Cause::NotPermitted,
                "the process belongs to another user, or a security policy protects it; \
                 run as that user or as root"
                    .into(),
            ),
            (libc::ENOSYS | libc::ENODEV, _) if !event.is_hardware() => (
                Cause::Sandbox,
                "this kernel or sandbox has no perf_event_open; \
                 use a kernel built with CONFIG_PERF_EVENTS"
                    .into(),
            ),
            (libc::ENOENT | libc::EOPNOTSUPP | libc::EINVAL | libc::ENODEV, _) => (
                Cause::Unsupported,
                "this processor or kernel does not offer the event; choose another".into(),
            ),
            (libc::ESRCH, _) => (Cause::NoProcess, "there is no such process; check its id".into()),
            (libc::EMFILE | libc::ENFILE, _) => return too_few_descriptors(),
            (libc::EBUSY | libc::ENOSPC, _) => (
                Cause::Busy,
                "another program holds the hardware counters; stop other profilers".into(),
            ),
            _ => (Cause::Other, format!("perf_event_open failed: {error}")),
        };
        Unavailable::new(cause, message)
    }
}

pub(crate) fn too_few_descriptors() -> Unavailable {
    let message = "each thread needs a file descriptor for each event, and the program comes first; \
                   raise the limit with \"ulimit -n\"";
    Unavailable::new(Cause::Descriptors, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explain(system: &System, errno: i32, name: &str) -> (Cause, String) {
        let event = name.parse::<crate::Event>().unwrap().perf_event().unwrap();
        let why = system.explain(&io::Error::from_raw_os_error(errno), event);
        (why.cause(), why.to_string())
    }

    fn desktop(paranoid: i32) -> System {
        let pmus = Some(vec!["cpu".into()]);
        System { paranoid: Some(paranoid), pmus, privileged: false, seccomp: false }
    }

    #[test]
    fn the_cure_for_paranoia_is_the_highest_level_that_allows_the_event() {
        let (cause, message) = explain(&desktop(4), libc::EACCES, "cpu-clock");
        assert_eq!(cause, Cause::Paranoid);
        assert_eq!(
            message,
            r#"kernel.perf_event_paranoid is 4; run "sudo sysctl kernel.perf_event_paranoid=2""#
        );
        assert!(explain(&desktop(2), libc::EACCES, "cs").1.ends_with("paranoid=1\""));
    }

    #[test]
    fn paranoia_is_not_blamed_when_it_allows_the_event() {
        assert_eq!(explain(&desktop(2), libc::EACCES, "cycles").0, Cause::NotPermitted);
        let root = System { privileged: true, ..desktop(4) };
        assert_eq!(explain(&root, libc::EACCES, "cycles").0, Cause::NotPermitted);
    }

    #[test]
    fn a_container_is_blamed_only_for_the_error_that_its_filter_gives() {
        let container = System { seccomp: true, ..desktop(4) };
        assert_eq!(explain(&container, libc::EPERM, "cpu-clock").0, Cause::Sandbox);
        assert_eq!(explain(&container, libc::EACCES, "cpu-clock").0, Cause::Paranoid);
    }

    #[test]
    fn a_missing_pmu_outranks_permissions_for_hardware_events_only() {
        let guest = System { pmus: Some(Vec::new()), ..desktop(4) };
        assert_eq!(explain(&guest, libc::EACCES, "cycles").0, Cause::NoPmu);
        assert_eq!(explain(&guest, libc::EACCES, "page-faults").0, Cause::Paranoid);
        assert_eq!(explain(&desktop(2), libc::ENOENT, "bus-cycles").0, Cause::Unsupported);
    }
}
