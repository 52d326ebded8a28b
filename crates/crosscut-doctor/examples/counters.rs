//! Lists what cannot be counted here, and why.

fn main() {
    for check in crosscut_doctor::counters().iter().filter(|check| !check.works) {
        println!("{}: {}", check.subject, check.detail);
    }
}
