//! The one error type. Its code is chosen where the fault is found, never by reading a message.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The `code` of a failed result. Callers branch on these, so a name never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// What was tried and seen (`message`), what to do next (`hint`), and evidence (`details`).
#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    pub details: Box<Map<String, Value>>,
    /// The page may yet change so that another look succeeds.
    pub transient: bool,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: None,
            details: Box::default(),
            transient: false,
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidRequest, message)
    }

    /// `doing` completes "cannot ...", as in "write".
    pub fn io(doing: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(
            Code::IoError,
            format!("cannot {doing} {}: {cause}", path.display()),
        )
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds a field to the result. The first value given for a name stays, since it comes from nearest the fault.
    pub fn detail(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.entry(name).or_insert_with(|| value.into());
        self
    }

    pub fn transient(mut self) -> Self {
        self.transient = true;
        self
    }

    pub fn permanent(mut self) -> Self {
        self.transient = false;
        self
    }

    /// Says where the error arose, in front of its message.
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

/// The known word that a misspelt one most likely stands for.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&word, &name.to_lowercase()), name));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// An `INVALID_REQUEST` for an unknown name, with a suggestion where one is near.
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

/// Cuts text that is quoted in a message to `most` characters.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
