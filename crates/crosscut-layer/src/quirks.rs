//! The habits of particular drivers that the layer has to work around.

use crate::cl::*;

/// What a queue's driver does that others do not.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quirks {
    /// Whoever asks about an event runs the callbacks that are due for it. That thread may hold a
    /// lock that they take, so such an event is left alone until the driver has started them.
    pub(crate) runs_callbacks_when_asked: bool,
    /// A command that needs no work on the device gets its START when it is enqueued, but its END
    /// only when someone first asks about it.
    stamps_end_when_asked: bool,
    /// It gives times on queues without profiling, so hiding them would break a program.
    pub(crate) always_gives_times: bool,
}

impl Quirks {
    pub(crate) fn of(platform_name: &str, device_name: &str) -> Self {
        // Intel's GPU driver, NEO, is "Intel(R) OpenCL Graphics" or "Intel(R) OpenCL HD Graphics".
        let is_neo = platform_name.starts_with("Intel") && platform_name.contains("Graphics");
        Self {
            runs_callbacks_when_asked: is_neo,
            stamps_end_when_asked: is_neo,
            always_gives_times: device_name.starts_with("Oclgrind"),
        }
    }

    /// Whether a command must be asked about as soon as it is enqueued, or else all the time until
    /// the next wait would count as its own. Its event is new then, so it has no callback to run.
    #[inline]
    pub(crate) fn needs_prompt_query(self, command_type: u32) -> bool {
        const WITHOUT_DEVICE_WORK: [u32; 5] = [
            CL_COMMAND_SVM_MAP,
            CL_COMMAND_SVM_UNMAP,
            CL_COMMAND_SVM_MIGRATE_MEM,
            CL_COMMAND_SVM_FREE,
            CL_COMMAND_MIGRATE_MEM_OBJECTS,
        ];
        self.stamps_end_when_asked && WITHOUT_DEVICE_WORK.contains(&command_type)
    }
}
