//! The error type that every layer uses.
//!
//! An error's code is chosen where the fault is found, never by reading its message. Code that has
//! to tell two failures of one code apart uses [`Cause`].

use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure. Callers branch on it, so a name never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidRequest,
    BrowserNotFound,
    LaunchFailed,
    BrowserCrashed,
    NavigationFailed,
    HttpError,
    Timeout,
    TargetNotFound,
    TargetAmbiguous,
    InvalidSelector,
    UnknownRef,
    StaleRef,
    NotActionable,
    ActionFailed,
    ScriptError,
    ExpectationFailed,
    PolicyDenied,
    ApprovalRequired,
    BudgetExhausted,
    ProfileNotFound,
    ProfileBusy,
    SessionNotFound,
    ModelError,
    IoError,
    Interrupted,
    Internal,
}

/// A finer kind of failure than [`Code`], for our own code to branch on. It is never printed.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The element is covered or off screen, so scrolling it to another place may help.
    Obstructed,
    /// A list offers no options at all, as opposed to lacking the wanted one.
    EmptyList,
    /// The caller's script does not parse, so running it again cannot help.
    ScriptSyntax,
    /// The page has stopped answering, so it must not be asked for a snapshot.
    Unresponsive,
    /// A page did not come, for a reason that may pass by itself.
    Network,
    /// Nothing matches this target.
    NoMatch(String),
    /// The control with this name needs the caller's approval.
    NeedsApproval(String),
    /// A model's run has to end. The result's `stop` field says why.
    AgentStopped,
}

/// Why `browse agent` stopped before it met its goal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    LoginNeeded,
    SecretMisplaced,
    OutOfTurns,
    GaveUp,
}

/// Names a step: by its index in a list, or by its id in a workflow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum StepId {
    Index(usize),
    Name(String),
}

impl From<usize> for StepId {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for StepId {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

/// A part of a picture that differs from its baseline, in the picture's pixels.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangedRegion {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
    /// The lines of the snapshot that lie in it.
    pub lines: Vec<String>,
}

/// Declares [`Details`], and a method on [`Error`] for each field that names a setter.
macro_rules! details {
    ($($(#[$doc:meta])* $field:ident $(, $setter:ident)?: $type:ty;)*) => {
        /// The evidence that a failed result carries beside its message.
        #[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
        pub struct Details {
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
        }

        impl Error {
            $($(
                /// Sets this detail unless it is set already. The first value comes from nearest
                /// the fault, so it is the one to keep.
                pub fn $setter(mut self, value: impl Into<$type>) -> Self {
                    self.details.$field.get_or_insert_with(|| value.into());
                    self
                }
            )?)*
        }
    };
}

details! {
    /// The step that failed: its index in `results`, or its id in a workflow.
    step, with_step: StepId;
    /// The target, text or value that the step was looking for.
    expected, with_expected: Value;
    /// What the page held instead, or the nearest thing to the target.
    observed, with_observed: Value;
    /// How many elements matched the target.
    matches, with_matches: usize;
    /// Targets that work in the next call, the likeliest first.
    candidates, with_candidates: Vec<String>;
    /// The name to give `--approve`.
    control, with_control: String;
    /// The HTTP status of the page, or of a model provider's answer.
    status, with_status: u16;
    /// The file that a URL was saved as, when it was a download and not a page.
    file, with_file: PathBuf;
    /// The URL of the current tab.
    url, with_url: String;
    /// The page's controls near the problem.
    snapshot: String;
    /// How many more controls the page has than `snapshot` shows.
    omitted_controls: usize;
    /// The share of the compared pixels that differ from the baseline, from 0 to 1.
    diff_share, with_diff_share: f64;
    /// How many pixels differ from the baseline.
    diff_pixels, with_diff_pixels: usize;
    /// The parts of the picture that differ, the most changed first.
    regions, with_regions: Vec<ChangedRegion>;
    /// How many more parts differ than `regions` shows.
    omitted_regions: usize;
    /// A picture with the differing pixels in red.
    diff_file, with_diff_file: PathBuf;
    /// The picture that was compared with the baseline.
    actual_file, with_actual_file: PathBuf;
    /// Why `browse agent` stopped.
    stop, with_stop: StopReason;
    /// The origin that asked for a login, or where a secret was refused.
    origin, with_origin: String;
    /// The model's last words.
    said, with_said: String;
    /// The tokens that the model used.
    usage, with_usage: Value;
    /// How many times the model provider, or under `--retries` the page, was asked.
    attempts, with_attempts: u32;
    /// How long the model provider asked us to wait.
    retry_after_ms, with_retry_after_ms: u64;
    /// The request parameter that the model provider refused.
    param, with_param: String;
    /// The skills that were installed.
    installed, with_installed: Vec<String>;
    /// The skills that were not installed, because other files are in their place.
    skipped, with_skipped: Vec<String>;
}

/// A failure, written for the caller's next move.
#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    /// What was tried, and what was seen.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
    pub details: Box<Details>,
    pub cause: Option<Cause>,
    /// Whether the page may still change so that another attempt succeeds.
    pub transient: bool,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: None,
            details: Box::default(),
            cause: None,
            transient: false,
        }
    }

    /// Returns an `INVALID_REQUEST` error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidRequest, message)
    }

    /// Returns an `IO_ERROR` that reads "cannot VERB PATH: CAUSE".
    pub fn io(verb: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(
            Code::IoError,
            format!("cannot {verb} {}: {cause}", path.display()),
        )
    }

    /// Converts an `anyhow` chain, as the edges of the program build it, into an error with `code`.
    /// If the chain wraps one of our errors, that one's code, hint and details are kept.
    pub fn from_anyhow(code: Code, error: anyhow::Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast::<Self>() {
            Ok(inner) => Self { message, ..inner },
            Err(_) => Self::new(code, message),
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.cause = Some(cause);
        self
    }

    /// Marks the error as one that ends a model's run, for the given reason.
    pub fn stops_agent(self, reason: StopReason) -> Self {
        self.with_stop(reason).caused_by(Cause::AgentStopped)
    }

    /// Marks the error as worth another attempt once the page has changed.
    pub fn transient(mut self) -> Self {
        self.transient = true;
        self
    }

    /// Marks the error as final, so that nothing tries again.
    pub fn permanent(mut self) -> Self {
        self.transient = false;
        self
    }

    /// Puts the place where the error arose in front of its message.
    pub fn context(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Returns the known word that a misspelt one most likely stands for, if any is close.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MIN_SIMILARITY: f64 = 0.8;
    let word = word.to_lowercase();
    let mut best = None;
    let mut best_score = MIN_SIMILARITY;
    for name in known {
        let score = strsim::jaro_winkler(&word, &name.to_lowercase());
        if score > MIN_SIMILARITY && score >= best_score {
            best = Some(name);
            best_score = score;
        }
    }
    best
}

/// Returns an `INVALID_REQUEST` error for an unknown name, with a suggestion if one is close.
pub fn unknown<'a>(kind: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known: Vec<_> = known.into_iter().collect();
    let word = shorten(word, 80);
    match closest(&word, known.iter().copied()) {
        Some(near) => Error::invalid(format!("unknown {kind} {word:?}; did you mean {near:?}?")),
        None if known.is_empty() => Error::invalid(format!("unknown {kind} {word:?}")),
        None => Error::invalid(format!("unknown {kind} {word:?}"))
            .hint(format!("Use one of: {}.", known.join(", "))),
    }
}

/// Cuts text to `max_chars` characters and an ellipsis, for quoting it in a message.
pub fn shorten(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
