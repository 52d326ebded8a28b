//! Crosscut's development commands.

fn main() {}
