//! Makes a notice, and prints it for a person and for a program.

use crosscut_notice::Notice;

fn main() {
    let (counter, cause) = ("cycles", "this machine has no PMU");
    let notice = Notice::new("counter-unavailable", format!("{counter} was not counted: {cause}"))
        .about(counter)
        .because(cause);
    println!("{notice}\n{notice:#?}");
}
