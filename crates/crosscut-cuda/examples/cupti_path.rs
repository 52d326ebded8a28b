//! Prints the copies of libcupti that this process would try, best first.

fn main() {
    #[cfg(target_os = "linux")]
    for candidate in crosscut_cuda::cupti_candidates() {
        println!("{}", candidate.display());
    }
}
