//! Whose code a function is.

use crosscut_trace::Function;

use crate::everything::with;

fn is_standard(name: &str, file: Option<&str>) -> bool {
    with(Function::new(name, "app"), |it| it.file = file.map(Into::into)).is_from_standard_library()
}

#[test]
fn the_source_file_decides_whatever_the_name() {
    assert!(is_standard("push_back", Some("/usr/include/c++/12/bits/stl_vector.h")));
    assert!(is_standard("hashbrown::raw::find", Some("/rust/deps/hashbrown-0.15.2/src/raw.rs")));
    assert!(!is_standard("core::step", Some("/home/me/core/src/lib.rs")));
    assert!(!is_standard("std::hash<Key>::operator()(Key const&) const", Some("/src/key.h")));
}

#[test]
fn without_a_file_only_reserved_names_count() {
    for name in [
        "void std::sort<int*>(int*, int*)",
        "<alloc::vec::Vec<T> as Drop>::drop",
        "_start",
        "__rust_try",
    ] {
        assert!(is_standard(name, None), "{name}");
    }
    for name in ["core::step(int)", "alloc::Pool::take() const", "std_dev", "_start_engine"] {
        assert!(!is_standard(name, None), "{name}");
    }
}
