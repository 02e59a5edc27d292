//! Removes the jobs that are past their retention, and their files on this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Store, is_id, log, log_job};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Never returns.
pub async fn sweep(store: Store, folder: PathBuf, retention_ms: u64) {
    loop {
        if let Err(cause) = sweep_once(&store, &folder).await {
            log(format_args!("cannot remove old jobs: {cause}"));
        }
        // A job expires by the clock alone, and another node's deletions are not announced.
        tokio::time::sleep(Duration::from_millis(retention_ms).min(LONGEST_PAUSE)).await;
    }
}

/// Any node may have deleted a job's row, so it is the folders that are gone through.
async fn sweep_once(store: &Store, folder: &Path) -> sqlx::Result<()> {
    store.delete_expired().await?;
    let names = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    for id in names.filter(|name| is_id(name)).collect::<Vec<_>>() {
        if !store.has(&id).await? {
            let files = folder.join(&id);
            if let Ok(Err(cause)) = tokio::task::spawn_blocking(|| fs::remove_dir_all(files)).await
            {
                log_job(&id, format_args!("cannot remove its files: {cause}"));
            }
        }
    }
    Ok(())
}
