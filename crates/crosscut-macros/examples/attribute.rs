//! The attribute, as `crosscut-span` re-exports it.

#[crosscut_span::instrument(name = "greeting")]
fn greet() {
    println!("hello");
}

fn main() {
    greet();
}
