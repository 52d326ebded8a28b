//! Assembles scripted journals, whose every time is exact.
#![cfg(target_os = "linux")]

mod commands;
mod dependencies;
mod generated_code;
mod overflow;
mod script;
mod states;
mod threads;
