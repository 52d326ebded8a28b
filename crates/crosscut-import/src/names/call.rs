//! Tells from its name what a function of CUDA's or HIP's does.

use crosscut_trace::{Builder, Class, Id, Operation};

/// A function of CUDA's or HIP's.
#[derive(Clone, Copy, Debug)]
pub struct CallName {
    pub(crate) operation: Id<Operation>,
    /// Whether it makes one stream wait for another.
    pub(crate) links_streams: bool,
}

impl CallName {
    pub(crate) fn new(builder: &mut Builder, name: &str) -> Self {
        let name = without_versions(name);
        Self {
            operation: builder.add(Operation::new(name, class(name))),
            links_streams: name.contains("StreamWait"),
        }
    }
}

/// Takes off `_v2`, `_v7000`, and the marks of the variants for a thread's own default stream.
fn without_versions(mut name: &str) -> &str {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    while let Some((stem, suffix)) = name.rsplit_once('_') {
        let is_version = suffix.strip_prefix('v').is_some_and(is_number);
        if !is_version && !["ptsz", "ptds", "spt"].contains(&suffix) {
            break;
        }
        name = stem;
    }
    name
}

fn class(name: &str) -> Class {
    let mentions = |words: &[&str]| words.iter().any(|word| name.contains(word));
    // Such a call only describes work, which a graph's launch runs later.
    let edits_graph = mentions(&["Graph"]) && !mentions(&["GraphLaunch"]);
    if edits_graph {
        Class::Other
    } else if mentions(&["Synchronize"]) || (mentions(&["Memcpy"]) && !mentions(&["Async"])) {
        Class::Wait
    } else if mentions(&["Launch", "Memcpy", "Memset"]) {
        Class::Launch
    } else if mentions(&["ModuleLoad", "LibraryLoad", "cuLink"]) {
        Class::Build
    } else {
        Class::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_known_without_its_version() {
        for (written, name, expected) in [
            ("cudaLaunchKernel_ptsz_v7000", "cudaLaunchKernel", Class::Launch),
            ("cudaStreamGetCaptureInfo_v2_v11030", "cudaStreamGetCaptureInfo", Class::Other),
            ("hipGraphLaunch", "hipGraphLaunch", Class::Launch),
            ("cudaGraphAddMemcpyNode_v10000", "cudaGraphAddMemcpyNode", Class::Other),
            ("cuMemcpyDtoH_v2", "cuMemcpyDtoH", Class::Wait),
            ("hipMemcpyWithStream", "hipMemcpyWithStream", Class::Wait),
            ("cudaMemcpyAsync_v3020", "cudaMemcpyAsync", Class::Launch),
            ("cuCtxSynchronize", "cuCtxSynchronize", Class::Wait),
            ("cuLibraryLoadData", "cuLibraryLoadData", Class::Build),
            ("cudaStreamWaitEvent", "cudaStreamWaitEvent", Class::Other),
        ] {
            assert_eq!((without_versions(written), class(name)), (name, expected));
        }
    }
}
