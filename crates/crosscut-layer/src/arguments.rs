//! Remembers kernels' scalar arguments, for the `detailed` verbosity.

use std::{
    collections::BTreeMap,
    sync::{LazyLock, Mutex},
};

use foldhash::HashMap;

use crate::{cl::*, lock::lock};

/// Each argument's name and value, by its index.
type Arguments = BTreeMap<u32, (String, String)>;

static KERNELS: LazyLock<Mutex<HashMap<Handle, Arguments>>> = LazyLock::new(Mutex::default);

/// A kernel was made, perhaps as a clone, perhaps with the handle of one that is gone.
pub(crate) fn start(kernel: Handle, cloned_from: Option<Handle>) {
    let mut kernels = lock(&KERNELS);
    let inherited = cloned_from.and_then(|source| kernels.get(&source).cloned());
    kernels.insert(kernel, inherited.unwrap_or_default());
}

pub(crate) fn set(next: &Dispatch, kernel: Handle, index: u32, bytes: &[u8]) {
    let type_name = next.argument_text(kernel, index, CL_KERNEL_ARG_TYPE_NAME).unwrap_or_default();
    if type_name.ends_with('*') || type_name.starts_with("image") || type_name == "sampler_t" {
        return;
    }
    let name = next.argument_text(kernel, index, CL_KERNEL_ARG_NAME);
    let argument =
        (format!("arg {}", name.unwrap_or_else(|| index.to_string())), show(&type_name, bytes));
    lock(&KERNELS).entry(kernel).or_default().insert(index, argument);
}

pub(crate) fn of(kernel: Handle) -> impl Iterator<Item = (String, String)> {
    lock(&KERNELS).get(&kernel).cloned().unwrap_or_default().into_values()
}

/// Drivers know a type only for some builds. Without it the bits are shown, not a guess.
fn show(type_name: &str, bytes: &[u8]) -> String {
    macro_rules! numbers {
        ($($name:pat => $type:ty),*) => {
            match type_name {
                $($name => bytes.try_into().ok().map(|bytes| <$type>::from_ne_bytes(bytes).to_string()),)*
                _ => None,
            }
        };
    }
    let number = numbers!("char" => i8, "uchar" => u8, "short" => i16, "ushort" => u16, "int" => i32,
        "uint" => u32, "long" => i64, "ulong" => u64, "float" => f32, "double" => f64);
    number.unwrap_or_else(|| {
        bytes.iter().rev().fold("0x".into(), |text, byte| format!("{text}{byte:02x}"))
    })
}
