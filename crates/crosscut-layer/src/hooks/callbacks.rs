//! Stands between the driver and the program's event callbacks, to learn when they run.

use std::mem;

use crosscut_guest::catching_panics;

use crate::{
    cl::*,
    collect::{self, Proof},
    dispatch::next,
    handles,
    lock::lock,
    queue::CommandRef,
};

type Notify = unsafe extern "C" fn(Handle, i32, Opaque);

/// What the program asked to have called.
struct Callback {
    notify: Notify,
    data: Opaque,
    /// `None` if the layer does not hold the event.
    command: Option<CommandRef>,
    /// Whether it is for the command's end. Drivers may pass a later status than was asked for.
    awaits_end: bool,
}

hooks! {
    fn clSetEventCallback(event: Handle, stage: i32, notify: Opaque, data: Opaque) -> i32 {
        let Some(notify) = mem::transmute::<Opaque, Option<Notify>>(notify) else {
            return call!(next(event), clSetEventCallback(event, stage, notify, data));
        };
        let command = handles::held_command(event);
        if let Some(CommandRef { queue, number, .. }) = &command {
            lock(&queue.backlog).expect_callback(*number);
        }
        let callback = Box::into_raw(Box::new(Callback { notify, data, command, awaits_end: stage == CL_COMPLETE }));
        let status = call!(next(event), clSetEventCallback(event, stage, run as Opaque, callback.cast()));
        if status != CL_SUCCESS {
            Box::from_raw(callback).start();
        }
        status
    }
}

impl Callback {
    /// Says whether no other callback is due for its command.
    fn start(&self) -> bool {
        let start =
            |command: &CommandRef| lock(&command.queue.backlog).start_callback(command.number);
        catching_panics(|| self.command.as_ref().is_some_and(start)).unwrap_or(false)
    }
}

/// The proof is given only once the program's function has returned. Until then the driver may
/// hold the event's lock, while that function waits for a thread that would ask about the event.
unsafe extern "C" fn run(event: Handle, status: i32, callback: Opaque) {
    // SAFETY: this is the box from above, and a driver calls each callback at most once.
    let callback = unsafe { Box::from_raw(callback.cast::<Callback>()) };
    let is_last = callback.start();
    // SAFETY: these are what the driver would have passed to the program's function.
    collect::in_callback(|| unsafe { (callback.notify)(event, status, callback.data) });
    if let Some(CommandRef { queue, number, .. }) = &callback.command
        && is_last
        && (callback.awaits_end || status <= CL_COMPLETE)
    {
        let proof = if status < CL_COMPLETE { Proof::Ended } else { Proof::Complete };
        collect::put_off(queue, proof(*number));
    }
}
