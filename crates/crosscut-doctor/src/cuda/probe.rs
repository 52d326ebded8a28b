//! The small CUDA program that the self-test records. It needs only the driver.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    fs, io,
    path::Path,
    ptr::{null, null_mut},
};

use libloading::Library;

use super::plan::*;

type Handle = *mut c_void;
/// An error says what went wrong, in words.
type Outcome<T = ()> = Result<T, String>;

const PTX: &str = concat!(include_str!("spin.ptx"), "\0");
const CU_STREAM_NON_BLOCKING: u32 = 1;
const CU_STREAM_CAPTURE_MODE_GLOBAL: u32 = 0;
/// After this, SIGALRM ends the program, so that a hang is a report too.
const PATIENCE_SECONDS: u32 = 120;
const CHILDS_PATIENCE_SECONDS: u32 = 20;

/// Calls one of the driver's functions, with each argument's type from `cuda.h`.
macro_rules! call {
    ($driver:expr, $name:ident($($value:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        // SAFETY: the types are the function's, each handle is one that the driver gave, and each
        // pointer is to as much live memory as the call is told of.
        let status = unsafe {
            let function = $driver.0.get::<unsafe extern "C" fn($($type),*) -> c_int>(name.as_bytes());
            function.map_err(|error| error.to_string())?($($value),*)
        };
        $driver.check(name, status)?
    }};
}

/// Runs the self-test's work on the first GPU, and keeps `findings` up to date with how that goes.
pub fn probe_cuda(findings: &Path) -> io::Result<()> {
    // SAFETY: it takes no pointer.
    unsafe { libc::alarm(PATIENCE_SECONDS) };
    let mut log = Log { path: findings, progress: Progress::default() };
    log.progress.failure = run(&mut log).err();
    log.progress.is_over = true;
    log.save()
}

struct Log<'a> {
    path: &'a Path,
    progress: Progress,
}

impl Log<'_> {
    fn save(&self) -> io::Result<()> {
        fs::write(self.path, serde_json::to_vec(&self.progress)?)
    }

    fn step(&mut self, doing: &str) -> Outcome {
        self.progress.step = doing.into();
        self.save().map_err(|error| error.to_string())
    }
}

fn run(log: &mut Log) -> Outcome {
    log.step("starting the driver")?;
    let driver = Driver::start()?;
    log.step("loading the kernels")?;
    let module = driver.load_module()?;
    let eager = driver.kernel(module, EAGER)?;
    let in_graph = driver.kernel(module, IN_GRAPH)?;
    let after_event = driver.kernel(module, AFTER_EVENT)?;
    let stream = driver.new_stream()?;

    log.step("launching kernels")?;
    let launch_all = || (0..EAGER_LAUNCHES).try_for_each(|_| driver.launch(eager, stream));
    log.progress.eager_events_ns = driver.time_by_events(stream, launch_all)?;

    log.step("running a graph")?;
    let graph = driver.capture_graph(in_graph, stream)?;
    let launch_all = || (0..GRAPH_LAUNCHES).try_for_each(|_| driver.launch_graph(graph, stream));
    log.progress.graph_events_ns = driver.time_by_events(stream, launch_all)?;

    log.step("copying pageable memory")?;
    driver.fill_and_copy(stream)?;
    log.step("forking")?;
    log.progress.child_status = fork_and_exit()?;
    log.step("making one stream wait for another")?;
    driver.launch_on_two_streams(after_event, stream)
}

/// Forks a child that runs the exit handlers, and gives its wait status.
fn fork_and_exit() -> Outcome<i32> {
    let mut status = 0;
    // SAFETY: the child only exits, as the children of real programs do, and the pointer is to a
    // live integer.
    unsafe {
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error().to_string()),
            0 => {
                libc::alarm(CHILDS_PATIENCE_SECONDS);
                libc::exit(0)
            }
            child => libc::waitpid(child, &raw mut status, 0),
        }
    };
    Ok(status)
}

struct Driver(&'static Library);

impl Driver {
    fn start() -> Outcome<Self> {
        // SAFETY: it is NVIDIA's driver, and it is never closed.
        let library = unsafe { Library::new("libcuda.so.1") }
            .map_err(|error| format!("{error}; install NVIDIA's driver"))?;
        let driver = Self(Box::leak(Box::new(library)));
        let mut device = 0;
        let mut context = null_mut();
        call!(driver, cuInit(0 => u32));
        call!(driver, cuDeviceGet(&raw mut device => *mut c_int, 0 => c_int));
        call!(driver, cuDevicePrimaryCtxRetain(&raw mut context => *mut Handle, device => c_int));
        call!(driver, cuCtxSetCurrent(context => Handle));
        Ok(driver)
    }

    fn check(&self, function: &str, status: c_int) -> Outcome {
        if status == 0 {
            return Ok(());
        }
        type GetName = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
        let mut name = null();
        // SAFETY: that is the function's type, and it gives one of the driver's constants or null.
        let name = unsafe {
            self.0.get::<GetName>(b"cuGetErrorName").map(|get| get(status, &raw mut name)).ok();
            name.as_ref().map_or(c"an error", |name| CStr::from_ptr(name))
        };
        Err(format!("{function} gave {} ({status})", name.to_string_lossy()))
    }

    fn load_module(&self) -> Outcome<Handle> {
        let mut module = null_mut();
        call!(self, cuModuleLoadData(&raw mut module => *mut Handle, PTX.as_ptr() => *const u8));
        Ok(module)
    }

    fn kernel(&self, module: Handle, name: &str) -> Outcome<Handle> {
        let name = CString::new(name).map_err(|error| error.to_string())?;
        let mut kernel = null_mut();
        call!(self, cuModuleGetFunction(&raw mut kernel => *mut Handle, module => Handle, name.as_ptr() => *const c_char));
        Ok(kernel)
    }

    fn new_stream(&self) -> Outcome<Handle> {
        let mut stream = null_mut();
        call!(self, cuStreamCreate(&raw mut stream => *mut Handle, CU_STREAM_NON_BLOCKING => u32));
        Ok(stream)
    }

    /// Launches one thread, which spins for [`SPIN_NS`].
    fn launch(&self, kernel: Handle, stream: Handle) -> Outcome {
        let length_ns = SPIN_NS;
        let arguments = [&raw const length_ns];
        call!(self, cuLaunchKernel(
            kernel => Handle,
            1 => u32, 1 => u32, 1 => u32,
            1 => u32, 1 => u32, 1 => u32,
            0 => u32,
            stream => Handle,
            arguments.as_ptr() => *const *const u64,
            null_mut() => Handle
        ));
        Ok(())
    }

    fn record_event(&self, stream: Handle) -> Outcome<Handle> {
        let mut event = null_mut();
        call!(self, cuEventCreate(&raw mut event => *mut Handle, 0 => u32));
        call!(self, cuEventRecord(event => Handle, stream => Handle));
        Ok(event)
    }

    /// The time between an event before what `enqueue` puts in the stream, and one after it.
    fn time_by_events(&self, stream: Handle, enqueue: impl FnOnce() -> Outcome) -> Outcome<u64> {
        let start = self.record_event(stream)?;
        enqueue()?;
        let end = self.record_event(stream)?;
        let mut ms = 0.0;
        call!(self, cuEventSynchronize(end => Handle));
        call!(self, cuEventElapsedTime(&raw mut ms => *mut f32, start => Handle, end => Handle));
        Ok((f64::from(ms) * 1e6) as u64)
    }

    fn capture_graph(&self, kernel: Handle, stream: Handle) -> Outcome<Handle> {
        let mut graph = null_mut();
        let mut executable = null_mut();
        call!(self, cuStreamBeginCapture_v2(stream => Handle, CU_STREAM_CAPTURE_MODE_GLOBAL => u32));
        (0..GRAPH_NODES).try_for_each(|_| self.launch(kernel, stream))?;
        call!(self, cuStreamEndCapture(stream => Handle, &raw mut graph => *mut Handle));
        call!(self, cuGraphInstantiateWithFlags(&raw mut executable => *mut Handle, graph => Handle, 0 => u64));
        Ok(executable)
    }

    fn launch_graph(&self, graph: Handle, stream: Handle) -> Outcome {
        call!(self, cuGraphLaunch(graph => Handle, stream => Handle));
        Ok(())
    }

    fn fill_and_copy(&self, stream: Handle) -> Outcome {
        let mut host = vec![0u8; COPY_BYTES];
        let mut device = 0;
        call!(self, cuMemAlloc_v2(&raw mut device => *mut u64, COPY_BYTES => usize));
        call!(self, cuMemsetD8Async(device => u64, 1 => u8, COPY_BYTES => usize, stream => Handle));
        call!(self, cuMemcpyDtoHAsync_v2(host.as_mut_ptr() => *mut u8, device => u64, COPY_BYTES => usize, stream => Handle));
        call!(self, cuStreamSynchronize(stream => Handle));
        Ok(())
    }

    /// The second launch is on a new stream, which waits for the first.
    fn launch_on_two_streams(&self, kernel: Handle, first: Handle) -> Outcome {
        let second = self.new_stream()?;
        self.launch(kernel, first)?;
        let event = self.record_event(first)?;
        call!(self, cuStreamWaitEvent(second => Handle, event => Handle, 0 => u32));
        self.launch(kernel, second)?;
        call!(self, cuCtxSynchronize());
        Ok(())
    }
}
