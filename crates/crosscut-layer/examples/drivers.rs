//! Lists the drivers that a loader would open here, which are those that `wrap_drivers` patches.

fn main() {
    for driver in crosscut_layer::installed_drivers() {
        println!("{}", driver.display());
    }
}
