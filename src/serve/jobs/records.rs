//! What the job database holds.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::{Code, StepId};

/// What a worker needs to run a job. It is stored as JSON, so a new field needs a default.
#[derive(Deserialize, Serialize)]
pub struct JobSpec {
    /// The content of the workflow file.
    pub workflow: Value,
    /// Which of the file's workflows to run.
    pub name: Option<String>,
    pub inputs: Map<String, Value>,
    /// The time limit on one attempt.
    pub time_ms: u64,
}

/// A finished step of a job.
#[derive(Deserialize, Serialize)]
pub struct StoredStep {
    /// The step's id in its workflow.
    pub id: String,
    pub attempt: i64,
    pub output: Value,
}

/// The `status` column of a job.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JobStatus {
    Queued,
    Running,
    Succeeded,
    Failed,
}

impl JobStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
        }
    }
}

/// The state of a job, without its result, which may be large.
pub struct StoredJob {
    pub queue: String,
    pub status: JobStatus,
    /// The number of its latest run, or 0 before the first.
    pub attempt: i64,
    /// How many steps it has finished, over all its attempts.
    pub events: i64,
}

impl StoredJob {
    /// Returns true if it has a result.
    pub fn has_ended(&self) -> bool {
        matches!(self.status, JobStatus::Succeeded | JobStatus::Failed)
    }
}

/// The fields of a result that say whether the job succeeded and, if it did not, why.
#[derive(Deserialize)]
pub struct Verdict {
    #[serde(default)]
    pub success: bool,
    pub error: Option<String>,
    /// The name of a [`Code`]. It is a string, because a newer node may have written the result.
    pub code: Option<String>,
    pub hint: Option<String>,
    /// The step that failed.
    pub step: Option<StepId>,
}

impl Verdict {
    pub fn of(result: &Value) -> sqlx::Result<Self> {
        Self::deserialize(result).map_err(sqlx::Error::decode)
    }
}

/// A worker's right to run one attempt of a job. It lapses when the job is queued again or ends.
#[derive(Clone)]
pub struct Claim {
    pub id: String,
    pub attempt: i64,
}

/// Returns the result of a job that failed outside its workflow.
pub fn failure(code: Code, message: &str) -> Value {
    json!({"success": false, "error": message, "code": code})
}
