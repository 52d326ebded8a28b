//! The enum, the times and the names.

use crosscut_opencl::{CommandType, DeviceNanos, ErrorCode, EventTimes, ProfilingCommand};
use proptest::prelude::*;

#[test]
fn commands_have_the_specifications_names_and_constants() {
    let expected = [("QUEUED", 0x1280), ("SUBMIT", 0x1281), ("START", 0x1282), ("END", 0x1283)];
    for (command, (name, constant)) in ProfilingCommand::ALL.into_iter().zip(expected) {
        assert_eq!((command.to_string().as_str(), command.command()), (name, constant));
        assert_eq!(name.parse(), Ok(command));
        assert_eq!(constant.try_into(), Ok(command));
    }
}

#[test]
fn unknown_input_is_named_in_the_error() {
    for text in ["queued", " START", "END ", "COMPLETE", ""] {
        let error = text.parse::<ProfilingCommand>().unwrap_err().to_string();
        assert!(error.starts_with(&format!("{text:?} is not")), "{error}");
    }
    assert!(ProfilingCommand::try_from(0x1284).unwrap_err().to_string().contains("0x1284"));
}

#[test]
fn end_before_start_is_an_error_not_a_duration() {
    let times = EventTimes::new([1, 2, 30, 20].map(DeviceNanos));
    assert_eq!(
        times.running().unwrap_err().to_string(),
        "the driver reports END 10 ns before START"
    );
    assert_eq!(times.submitted().unwrap().as_nanos(), 28);
}

#[test]
fn numbers_print_as_their_names() {
    assert_eq!(CommandType(0x11F0).to_string(), "NDRANGE_KERNEL");
    assert_eq!(CommandType(0x12A8).to_string(), "COMMAND_BUFFER_KHR");
    assert_eq!(CommandType(0x7777).to_string(), "0x7777");
    assert_eq!(ErrorCode(-7).to_string(), "CL_PROFILING_INFO_NOT_AVAILABLE (-7)");
    assert_eq!(ErrorCode(-9999).to_string(), "OpenCL error (-9999)");
}

#[cfg(feature = "link")]
#[test]
fn constants_are_those_of_cl_sys() {
    use cl_sys::*;
    let expected = [
        CL_PROFILING_COMMAND_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT,
        CL_PROFILING_COMMAND_START,
        CL_PROFILING_COMMAND_END,
    ];
    assert_eq!(ProfilingCommand::ALL.map(ProfilingCommand::command), expected);
}

#[cfg(feature = "link")]
#[allow(unsafe_code)]
#[test]
fn a_real_event_is_read_once_it_has_finished() {
    use cl_sys::*;
    use std::ptr::{null, null_mut};
    let (mut platform, mut device, mut marker) = (null_mut(), null_mut(), null_mut());
    // SAFETY: each call gets handles from the calls before it.
    unsafe {
        assert_eq!(clGetPlatformIDs(1, &mut platform, null_mut()), 0, "install an OpenCL driver");
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut());
        let context = clCreateContext(null(), 1, &device, None, null_mut(), null_mut());
        let queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, null_mut());
        let gate = clCreateUserEvent(context, null_mut());
        assert_eq!(clEnqueueMarkerWithWaitList(queue, 1, &gate, &mut marker), 0);
        assert_eq!(EventTimes::read(marker), Err(ErrorCode(-7)));
        std::thread::sleep(std::time::Duration::from_millis(5));
        clSetUserEventStatus(gate, CL_COMPLETE);
        clFinish(queue);
        let times = EventTimes::read(marker).unwrap();
        let held = times.between(ProfilingCommand::Queued, ProfilingCommand::End).unwrap();
        assert!(held.as_millis() >= 4, "{times:?}");
    }
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(256))]

    #[test]
    fn times_come_back_as_given(raw: [u64; 4], complete: u64) {
        let times = EventTimes::new(raw.map(DeviceNanos)).with_complete(DeviceNanos(complete));
        prop_assert_eq!(ProfilingCommand::ALL.map(|stage| times[stage].0), raw);
        prop_assert_eq!(times.complete(), Some(DeviceNanos(complete)));
        prop_assert_eq!(times.queued().ok().map(|d| d.as_nanos() as u64), raw[1].checked_sub(raw[0]));
        #[cfg(feature = "serde")]
        {
            let json = serde_json::to_string(&(times, ProfilingCommand::ALL)).unwrap();
            let ends_with_names = json.ends_with(r#"["QUEUED","SUBMIT","START","END"]]"#);
            prop_assert!(ends_with_names);
            prop_assert_eq!((times, ProfilingCommand::ALL), serde_json::from_str(&json).unwrap());
        }
    }
}
