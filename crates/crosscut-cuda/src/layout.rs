//! CUPTI's numbers, and where the fields that are read lie in its structures.
//!
//! CUPTI's records gain fields at their ends, so their sizes differ between releases. These offsets
//! do not. A test compiles every constant here against the headers of several releases.

#[cfg(test)]
mod header_check;

/// Declares constants, each with the C expression that it must equal.
macro_rules! from_headers {
    ($($name:ident: $type:ty = $value:expr, $expression:literal;)*) => {
        $(pub(crate) const $name: $type = $value;)*
        #[cfg(test)]
        pub(super) const CHECKS: &[(u64, &str)] = &[$(($name as u64, $expression)),*];
    };
}

/// What CUPTI's functions return.
pub(crate) mod result {
    from_headers! {
        SUCCESS: u32 = 0, "CUPTI_SUCCESS";
        INVALID_DEVICE: u32 = 2, "CUPTI_ERROR_INVALID_DEVICE";
        MAX_LIMIT_REACHED: u32 = 12, "CUPTI_ERROR_MAX_LIMIT_REACHED";
        NOT_INITIALIZED: u32 = 15, "CUPTI_ERROR_NOT_INITIALIZED";
        INSUFFICIENT_PRIVILEGES: u32 = 35, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
        MULTIPLE_SUBSCRIBERS: u32 = 39, "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    }
}

/// The values of arguments.
pub(crate) mod argument {
    from_headers! {
        DRIVER_DOMAIN: u32 = 1, "CUPTI_CB_DOMAIN_DRIVER_API";
        FORCED_FLUSH: u32 = 1, "CUPTI_ACTIVITY_FLAG_FLUSH_FORCED";
        LEGACY_STREAM: u64 = 1, "(uintptr_t)CU_STREAM_LEGACY";
        PER_THREAD_STREAM: u64 = 2, "(uintptr_t)CU_STREAM_PER_THREAD";
        NON_BLOCKING_STREAM: u32 = 1, "CU_STREAM_NON_BLOCKING";
    }
}

/// What a callback is told of a call.
pub(crate) mod call {
    from_headers! {
        SITE: usize = 0, "offsetof(CUpti_CallbackData, callbackSite)";
        PARAMETERS: usize = 16, "offsetof(CUpti_CallbackData, functionParams)";
        RESULT: usize = 24, "offsetof(CUpti_CallbackData, functionReturnValue)";
        SYMBOL: usize = 32, "offsetof(CUpti_CallbackData, symbolName)";
        CONTEXT: usize = 40, "offsetof(CUpti_CallbackData, context)";
        CONTEXT_ID: usize = 48, "offsetof(CUpti_CallbackData, contextUid)";
        SCRATCH: usize = 56, "offsetof(CUpti_CallbackData, correlationData)";
        CORRELATION: usize = 64, "offsetof(CUpti_CallbackData, correlationId)";
        SITE_ENTER: u32 = 0, "CUPTI_API_ENTER";
        CONFIG_STREAM: usize = 32, "offsetof(CUlaunchConfig, hStream)";
    }
}

/// The kinds of activity record. Each record starts with its kind.
pub(crate) mod kind {
    from_headers! {
        MEMCPY: u32 = 1, "CUPTI_ACTIVITY_KIND_MEMCPY";
        MEMSET: u32 = 2, "CUPTI_ACTIVITY_KIND_MEMSET";
        CONCURRENT_KERNEL: u32 = 10, "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL";
        OVERHEAD: u32 = 17, "CUPTI_ACTIVITY_KIND_OVERHEAD";
        PEER_MEMCPY: u32 = 22, "CUPTI_ACTIVITY_KIND_MEMCPY2";
    }
}

/// A kernel's record.
pub(crate) mod kernel {
    from_headers! {
        REGISTERS: usize = 6, "offsetof(Kernel, registersPerThread)";
        START: usize = 16, "offsetof(Kernel, start)";
        END: usize = 24, "offsetof(Kernel, end)";
        DEVICE: usize = 40, "offsetof(Kernel, deviceId)";
        STREAM: usize = 48, "offsetof(Kernel, streamId)";
        GRID: usize = 52, "offsetof(Kernel, gridX)";
        BLOCK: usize = 64, "offsetof(Kernel, blockX)";
        STATIC_SHARED_MEMORY: usize = 76, "offsetof(Kernel, staticSharedMemory)";
        DYNAMIC_SHARED_MEMORY: usize = 80, "offsetof(Kernel, dynamicSharedMemory)";
        CORRELATION: usize = 92, "offsetof(Kernel, correlationId)";
        NAME: usize = 104, "offsetof(Kernel, name)";
    }
}

/// The record of a copy, of a copy between devices, or of a fill.
pub(crate) mod transfer {
    from_headers! {
        DIRECTION: usize = 4, "IN_COPIES(copyKind)";
        SOURCE_MEMORY: usize = 5, "IN_COPIES(srcKind)";
        DESTINATION_MEMORY: usize = 6, "IN_COPIES(dstKind)";
        BYTES: usize = 8, "IN_TRANSFERS(bytes)";
        START: usize = 16, "IN_TRANSFERS(start)";
        END: usize = 24, "IN_TRANSFERS(end)";
        DEVICE: usize = 32, "IN_TRANSFERS(deviceId)";
        STREAM: usize = 40, "IN_TRANSFERS(streamId)";
        CORRELATION: usize = 44, "SAME(offsetof(Copy, correlationId), offsetof(Fill, correlationId))";
        PEER_CORRELATION: usize = 60, "offsetof(PeerCopy, correlationId)";
    }
}

/// A copy's direction.
pub(crate) mod direction {
    from_headers! {
        HOST_TO_DEVICE: u8 = 1, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOD";
        DEVICE_TO_HOST: u8 = 2, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOH";
        HOST_TO_ARRAY: u8 = 3, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOA";
        ARRAY_TO_HOST: u8 = 4, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOH";
        ARRAY_TO_ARRAY: u8 = 5, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOA";
        ARRAY_TO_DEVICE: u8 = 6, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOD";
        DEVICE_TO_ARRAY: u8 = 7, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOA";
        DEVICE_TO_DEVICE: u8 = 8, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOD";
        HOST_TO_HOST: u8 = 9, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOH";
        PEER_TO_PEER: u8 = 10, "CUPTI_ACTIVITY_MEMCPY_KIND_PTOP";
    }
}

/// The kind of memory at one end of a copy.
pub(crate) mod memory {
    from_headers! {
        PAGEABLE: u8 = 1, "CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE";
        PINNED: u8 = 2, "CUPTI_ACTIVITY_MEMORY_KIND_PINNED";
        MANAGED: u8 = 5, "CUPTI_ACTIVITY_MEMORY_KIND_MANAGED";
    }
}

/// The record of something that the driver did besides what it was asked. It is read only from
/// `FIRST_VERSION` on, which is CUPTI 12.4's.
pub(crate) mod overhead {
    pub(crate) const FIRST_VERSION: u32 = 22;

    from_headers! {
        KIND: usize = 4, "offsetof(CUpti_ActivityOverhead3, overheadKind)";
        START: usize = 24, "offsetof(CUpti_ActivityOverhead3, start)";
        END: usize = 32, "offsetof(CUpti_ActivityOverhead3, end)";
        CORRELATION: usize = 40, "offsetof(CUpti_ActivityOverhead3, correlationId)";
        DATA: usize = 48, "offsetof(CUpti_ActivityOverhead3, overheadData)";
        COMPILING: u32 = 1, "CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER";
        LOADING_MODULE: u32 = 4 << 16, "CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING";
        LOADING_FUNCTION: u32 = 5 << 16, "CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING";
        COMMAND_BUFFER_FULL: u32 = 6 << 16, "CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL";
    }
}
