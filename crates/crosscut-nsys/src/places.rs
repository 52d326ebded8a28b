//! Reads which processes, threads and GPUs there were.

use crosscut_import::Timeline;
use foldhash::HashMap;
use rusqlite::Result;

use crate::{
    database::{Database, number},
    global_id::GlobalId,
};

/// The tables list all that ran on the host, but the timeline keeps only those that have events.
pub(crate) fn add_names(database: &Database, timeline: &mut Timeline) -> Result<()> {
    database.for_each("PROCESSES", &["pid", "name"], |row| {
        if let Some((pid, name)) = number(row, "pid")?.zip(database.text(row, "name")?) {
            timeline.name_process(pid, file_name(&name).into());
        }
        Ok(())
    })?;
    database.for_each("ThreadNames", &["globalTid", "nameId"], |row| {
        let thread = number(row, "globalTid")?.map(GlobalId);
        if let Some((thread, name)) = thread.zip(database.text(row, "nameId")?) {
            timeline.name_thread(thread.pid(), thread.tid(), name.to_string());
        }
        Ok(())
    })?;
    database.for_each("TARGET_INFO_GPU", &["id", "name"], |row| {
        if let Some((gpu, name)) = number(row, "id")?.zip(database.text(row, "name")?) {
            timeline.name_device(gpu, name.to_string());
        }
        Ok(())
    })
}

/// A program or a library without its folder, which could tell of the machine.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Each process numbers the GPUs that it can see from 0, so its numbers are not the host's.
pub(crate) struct Gpus(HashMap<(u32, u32), u32>);

impl Gpus {
    pub(crate) fn read(database: &Database) -> Result<Self> {
        let mut gpus = HashMap::default();
        database.for_each("TARGET_INFO_CUDA_DEVICE", &["pid", "cudaId", "gpuId"], |row| {
            let seen_as = number(row, "pid")?.zip(number(row, "cudaId")?);
            gpus.extend(seen_as.zip(number::<u32>(row, "gpuId")?));
            Ok(())
        })?;
        Ok(Self(gpus))
    }

    /// The host's number for what process `pid` calls `device`.
    pub(crate) fn host_number(&self, pid: Option<u32>, device: u32) -> u32 {
        pid.and_then(|pid| self.0.get(&(pid, device))).copied().unwrap_or(device)
    }
}
