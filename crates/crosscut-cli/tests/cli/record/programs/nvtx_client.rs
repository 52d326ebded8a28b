//! Has NVTX ranges, which the agent writes, inside and around spans, which it writes itself.

fn main() {
    for _ in 0..1000 {
        let _outer = crosscut_span::span!("span");
        let _middle = nvtx::LocalRange::new(nvtx::Str::from_str_lossy("crème brûlée"));
        drop(crosscut_span::span!("inner"));
    }
    let domain = nvtx::Domain::new(c"kitchen");
    drop(domain.range(c"whisk"));
}
