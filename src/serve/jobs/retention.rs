//! Removes the jobs that are past their retention, and their files on this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::id::is_id;
use super::store::Store;
use crate::serve::log::{log, log_job};

/// The longest time between two sweeps.
const MAX_SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// Removes expired jobs periodically, and never returns. `folder` holds each job's own folder.
pub async fn sweep(store: Store, folder: PathBuf, retention_ms: u64) {
    loop {
        if let Err(cause) = sweep_once(&store, &folder).await {
            log(format_args!("cannot remove old jobs: {cause}"));
        }
        // This has to poll: nothing signals that a job has expired or another node has deleted it.
        tokio::time::sleep(Duration::from_millis(retention_ms).min(MAX_SWEEP_INTERVAL)).await;
    }
}

/// Deletes the expired rows, and then every job folder that has no row. It goes by the folders,
/// because another node may have deleted the row.
async fn sweep_once(store: &Store, folder: &Path) -> sqlx::Result<()> {
    store.delete_expired().await?;
    let names = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    for id in names.filter(|name| is_id(name)).collect::<Vec<_>>() {
        if !store.has_row(&id).await? {
            let files = folder.join(&id);
            if let Ok(Err(cause)) = tokio::task::spawn_blocking(|| fs::remove_dir_all(files)).await
            {
                log_job(&id, format_args!("cannot remove its files: {cause}"));
            }
        }
    }
    Ok(())
}
