//! Why CUDA could not be recorded, or not all of it.

use crosscut_journal::Notice;

use crate::start::OVERRIDE_VARIABLE;

/// Why recording did not start. A text is the name of CUPTI's error, or else the linker's words.
pub(crate) enum Refusal {
    NoCupti,
    Unloadable(String),
    UnknownVersion(u32),
    OldDriver { release: (u32, u32), cupti_major: u32 },
    OtherProfiler,
    Forbidden,
    NewerGpu,
    NoGpu(String),
    CannotStart(String),
    Other(String),
}

impl Refusal {
    pub(crate) fn unloadable(error: libloading::Error) -> Self {
        Self::Unloadable(error.to_string())
    }

    fn cause(&self) -> String {
        match self {
            Self::NoCupti => "no libcupti of release 11.8 to 13 was found".into(),
            Self::Unloadable(error) => format!("libcupti cannot be loaded ({error})"),
            Self::UnknownVersion(version) => {
                format!("libcupti has version {version}, which is not of a release from 11.8 to 13")
            }
            Self::OldDriver { release: (major, minor), cupti_major } => {
                format!("the driver is for CUDA {major}.{minor}, too old for CUPTI {cupti_major}")
            }
            Self::OtherProfiler => "another profiler holds CUPTI, which takes only one".into(),
            Self::Forbidden => "the driver lets only administrators use CUPTI".into(),
            Self::NewerGpu => "this libcupti does not support the GPU".into(),
            Self::NoGpu(error) => format!("no NVIDIA GPU is visible ({error})"),
            Self::CannotStart(error) => format!("CUPTI could not start ({error})"),
            Self::Other(error) => format!("CUPTI refused ({error})"),
        }
    }

    fn cure(&self) -> String {
        let or_name_one = format!("or name one in {OVERRIDE_VARIABLE}");
        match self {
            Self::NoCupti => format!(
                "install it, as with \"pip install nvidia-cuda-cupti\" (add \"-cu12\" for CUDA 12) \
                 or the CUDA toolkit, {or_name_one}"
            ),
            Self::Unloadable(_) => format!("install it again, {or_name_one} that works"),
            Self::UnknownVersion(_) => format!("use a newer Crosscut, {or_name_one} that is"),
            Self::OldDriver { release: (major, _), .. } => {
                format!("update the driver, or install a CUPTI {major} {or_name_one}")
            }
            Self::OtherProfiler => "run without nsys, ncu or torch.profiler".into(),
            Self::Forbidden => "run as root, or load the driver with \
                                NVreg_RestrictProfilingToAdminUsers=0"
                .into(),
            Self::NewerGpu => format!("install a newer CUPTI, {or_name_one}"),
            Self::NoGpu(_) => {
                "check that \"nvidia-smi\" works, and that a container was given the GPU".into()
            }
            Self::CannotStart(_) => {
                format!("update the driver, or install an older CUPTI {or_name_one}")
            }
            Self::Other(_) => "see \"crosscut doctor --cuda\", or import an nsys export".into(),
        }
    }
}

pub(crate) fn not_recorded(refusal: &Refusal) -> Notice {
    let cause = refusal.cause();
    let message = format!("CUDA was not recorded, because {cause}; {}", refusal.cure());
    Notice::new("cuda-refused", message).because(cause)
}

pub(crate) fn invalid_record(status: &str) -> Notice {
    let message = format!(
        "CUPTI delivered a record that it could not read itself ({status}), so the rest of that \
         buffer is lost, and those commands are untimed"
    );
    Notice::new("cuda-invalid-record", message).because(status)
}
