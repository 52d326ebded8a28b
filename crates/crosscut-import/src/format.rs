//! Tells which tool wrote a file, from its first bytes.

use std::{fs::File, io::Read, path::Path};

use memchr::memmem;

use crate::{Input, input::as_text};

/// Which importer a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A trace of PyTorch's profiler.
    Kineto,
    /// An SQLite database, such as Nsight Systems exports.
    Sqlite,
    /// Anything else, which may be one of trtexec's many kinds of file.
    Other,
}

/// A format that is known, but has no importer. Its message follows the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Unsupported {
    #[error(
        "it is an Nsight Systems report, which only nsys can read; run `nsys export --type sqlite \
         {quoted_path}` and import the .sqlite file"
    )]
    NsysReport { quoted_path: String },
    #[error(
        "it is rocprofv3's JSON, which Crosscut does not read yet; on ROCm, give a trace of \
         torch.profiler"
    )]
    Rocprof,
    #[error("it is an XPlane profile, from JAX or TensorFlow, which Crosscut does not read yet")]
    Xplane,
    #[error(
        "it is a PyTorch execution trace, which has no times; give what torch.profiler's \
         export_chrome_trace writes"
    )]
    ExecutionTrace,
    #[error("it is packed with {0}; unpack it first, since only gzip is read directly")]
    Archive(&'static str),
}

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

const ARCHIVES: [(&str, &[u8]); 4] = [
    ("zip", b"PK\x03\x04"),
    ("zstd", b"\x28\xb5\x2f\xfd"),
    ("xz", b"\xfd7zXZ\0"),
    ("bzip2", b"BZh9"),
];

impl Format {
    /// The format of `input`, which was opened at `path`.
    ///
    /// # Errors
    ///
    /// If it is a format that Crosscut knows but does not read.
    pub fn of(path: &Path, input: &Input<'_>) -> Result<Self, Unsupported> {
        let head = input.head();
        if head.starts_with(SQLITE_MAGIC) {
            return Ok(Self::Sqlite);
        }
        let mut text = Vec::new();
        // Reading from memory cannot fail.
        let _ = as_text(head).read_to_end(&mut text);
        if text.trim_ascii_start().starts_with(b"{") {
            return Self::of_json_object(&text);
        }
        refuse_binary(path, head).map(|()| Self::Other)
    }

    fn of_json_object(text: &[u8]) -> Result<Self, Unsupported> {
        let has = |key: &str| memmem::find(text, format!("\"{key}\"").as_bytes()).is_some();
        if has("traceEvents") {
            Ok(Self::Kineto)
        } else if has("rocprofiler-sdk-tool") {
            Err(Unsupported::Rocprof)
        } else if has("schema") && has("nodes") {
            Err(Unsupported::ExecutionTrace)
        } else if ["Layers", "Bindings", "I/O Tensors"].into_iter().any(has) {
            Ok(Self::Other)
        } else {
            // Its events may follow a long preamble.
            Ok(Self::Kineto)
        }
    }
}

/// Whether `path` is a regular file with a GPU trace as its profiler wrote it. What Crosscut exports
/// in Chrome's format has no schema version.
pub fn holds_original(path: &Path) -> bool {
    // Opening a FIFO to read it would block.
    if !path.is_file() {
        return false;
    }
    let Ok(input) = File::open(path).and_then(Input::new) else { return false };
    let head = input.head();
    head.starts_with(SQLITE_MAGIC) || memmem::find(head, b"\"schemaVersion\":").is_some()
}

fn refuse_binary(path: &Path, head: &[u8]) -> Result<(), Unsupported> {
    let name = path.to_string_lossy();
    let is_named = |extension| name.trim_end_matches(".gz").ends_with(extension);
    if head.starts_with(b"NVIDIA Tegra Profiler Report")
        || is_named(".nsys-rep")
        || is_named(".qdrep")
    {
        let quoted_path = shlex::try_quote(&name).unwrap_or("FILE".into()).into();
        return Err(Unsupported::NsysReport { quoted_path });
    }
    // A protobuf has no magic number. This one opens with its first field, a plane that has a name.
    let names_plane =
        |plane: &str| memmem::find(&head[..head.len().min(64)], plane.as_bytes()).is_some();
    if is_named(".xplane.pb")
        || (head.starts_with(b"\n") && ["/host:", "/device:"].into_iter().any(names_plane))
    {
        return Err(Unsupported::Xplane);
    }
    let is_tar = head.get(257..).is_some_and(|rest| rest.starts_with(b"ustar"));
    let archive = ARCHIVES.into_iter().find(|(_, magic)| head.starts_with(magic));
    match archive.map(|(tool, _)| tool).or(is_tar.then_some("tar")) {
        Some(tool) => Err(Unsupported::Archive(tool)),
        None => Ok(()),
    }
}
