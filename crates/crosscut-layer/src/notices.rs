//! What the layer says it could not trace.

use std::path::Path;

use crosscut_journal::Notice;

pub(crate) fn untraced_driver(driver: &Path) -> Notice {
    let driver = driver.display();
    let message = format!("cannot trace the OpenCL driver {driver}: its table cannot be changed");
    Notice::new("untraced-driver", message).about(driver)
}

pub(crate) fn untraced_extension(function: &str) -> Notice {
    let message = format!("commands enqueued through {function} are not traced");
    Notice::new("untraced-extension", message).about(function)
}
