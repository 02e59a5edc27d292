//! The shape of a call's JSON result.
//!
//! Fields are printed in the order in which they are declared. Their doc comments are the
//! descriptions in `browse schema result`.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{Code, Details, Error};
use crate::page::{Effects, Metadata, SentRequest, Visit};

/// Returns the JSON Schema of a result.
pub fn result_schema() -> Value {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<CallResult>()
        .into()
}

/// The result of a call. A field that does not apply is absent. Subcommands that open no page,
/// such as `doctor`, add fields of their own.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(
    title = "browse result",
    extend(
        "if" = {"properties": {"success": {"const": false}}},
        "then" = {"required": ["error", "code", "hint"]},
    ),
)]
pub struct CallResult {
    pub success: bool,
    /// The operation's name, or the command of the step that failed.
    pub operation: String,
    /// The file that the result was saved in. For `screenshot` it is the picture, and for
    /// `profile export` the state file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_file: Option<String>,
    /// What was done, in one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(flatten)]
    pub failure: Option<Failure>,
    #[serde(flatten)]
    pub list_entry: Option<ListEntry>,
    /// How many times the page was tried, under `--retries`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
    #[serde(flatten)]
    pub single_step: Option<SingleStep>,
    #[serde(flatten)]
    pub agent: Option<AgentReport>,
    #[serde(flatten)]
    pub workflow: Option<WorkflowReport>,
    #[serde(flatten)]
    pub download: Option<Download>,
    #[serde(flatten)]
    pub picture: Option<Picture>,
    #[serde(flatten)]
    pub page: PageContent,
    /// The URL of the current tab when the call ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The title of the current tab when the call ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The Playwright code for a single step in a session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playwright: Option<String>,
    /// The steps that `agent` ran, as `--record` writes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<Value>>,
    /// The commands file that `--record` wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record_file: Option<String>,
    /// The Playwright test that `--codegen` wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub codegen_file: Option<String>,
    /// What a session's earlier calls caused after they had returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub late_effects: Option<Effects>,
    /// What opening the call's URL caused, or what its single step caused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Effects>,
    /// The file that holds the page's snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_file: Option<String>,
    /// The profile that `browse profile` showed or changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Value>,
    /// Every profile, from `profile list`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profiles: Option<Vec<Value>>,
    /// The fields of a subcommand that does not go through the engine.
    #[serde(flatten)]
    pub other: Map<String, Value>,
    /// One entry for each step that ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<Vec<StepResult>>,
    /// The files of the recordings that were still running when the browser ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recordings: Vec<String>,
    /// The writes that actions sent, and that had no answer when the call ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending_writes: Vec<SentRequest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Present if `--max-chars` cut the page text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<Truncated>,
}

impl CallResult {
    /// Converts the result to JSON. Where the failure and the rest of the result both have a key,
    /// such as `url`, the failure's value is kept, because the message is about that one.
    pub fn to_json(&self) -> Value {
        let mut document = json!(self);
        if let (Value::Object(fields), Value::Object(failure)) =
            (&mut document, json!(self.failure))
        {
            fields.extend(failure);
        }
        document
    }

    /// Returns JSON pointers to the places that may hold page text, which `--max-chars` cuts.
    pub fn text_pointers(&self) -> Vec<String> {
        // A snapshot beside content is one short line about the same text, so it does not count.
        let page_text = if self.page.content.is_some() {
            "/content"
        } else {
            "/snapshot"
        };
        let mut pointers = vec![page_text.to_owned()];
        for (pointer, kind) in self.step_values() {
            match kind {
                ValueKind::Text | ValueKind::Snapshot => pointers.push(pointer),
                ValueKind::SavedPicture | ValueKind::InlinePicture => {
                    pointers.push(format!("{pointer}/snapshot"));
                }
                ValueKind::Data | ValueKind::Analysis => {}
            }
        }
        pointers
    }

    /// Returns a JSON pointer to each step's `value`, with what it holds.
    pub fn step_values(&self) -> Vec<(String, ValueKind)> {
        let mut values = Vec::new();
        if let Some(step) = &self.single_step {
            values.push(("/value".to_owned(), step.value_kind));
        }
        for (index, step) in self.results.iter().flatten().enumerate() {
            values.push((format!("/results/{index}/value"), step.value_kind));
        }
        values
    }
}

/// Why a call failed, with the evidence.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Failure {
    /// What was tried, and what was seen.
    pub error: String,
    pub code: Code,
    /// What to do next.
    pub hint: String,
    #[serde(flatten)]
    pub details: Details,
    /// The file that holds the page's snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_file: Option<String>,
    /// The requests other than reads that were sent before the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writes: Option<Vec<SentRequest>>,
}

impl Failure {
    /// Describes `error` as the failure of `operation`.
    pub fn new(operation: &str, error: &Error, writes: &[SentRequest]) -> Self {
        let message = if error.code == Code::InvalidRequest {
            error.message.clone()
        } else {
            format!("{} failed: {error}", capitalize(operation))
        };
        // On a live page even an empty list is useful: it says that trying again is safe.
        let lists_writes = error.details.url.is_some() || !writes.is_empty();
        let hint = error.hint.as_deref().unwrap_or(default_hint(error.code));
        Self {
            error: message,
            code: error.code,
            hint: hint.into(),
            details: Details::clone(&error.details),
            snapshot_file: None,
            writes: lists_writes.then(|| writes.to_vec()),
        }
    }
}

fn capitalize(word: &str) -> String {
    let mut letters = word.chars();
    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => String::new(),
    }
}

/// Returns the hint for an error that has none of its own.
fn default_hint(code: Code) -> &'static str {
    match code {
        Code::InvalidRequest => "See `browse --help`, and `browse help steps` for the steps.",
        Code::Timeout | Code::ExpectationFailed => {
            "See `snapshot` for what the page holds. If it is only slow, raise --timeout."
        }
        Code::ScriptError => {
            "A script can be an expression, several statements, or a function that receives the \
             target element."
        }
        Code::Interrupted => "`results` and `writes` say what was done before the signal.",
        Code::IoError => "Check the path and its permissions.",
        Code::PolicyDenied | Code::BudgetExhausted => {
            "This limit was set by whoever runs browse. Ask them; do not work around it."
        }
        Code::Internal => "This is a fault in browse. Please report it with the request.",
        _ => {
            "See `snapshot` for what the page holds, and `writes` for what was already sent, \
             before trying again."
        }
    }
}

/// What a step's `value` holds, as far as that affects how it is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ValueKind {
    /// Anything that is never cut.
    #[default]
    Data,
    Text,
    Snapshot,
    /// A [`Picture`] that is also in a file. Its legend is page text.
    SavedPicture,
    /// A [`Picture`] whose data: URL is the only copy.
    InlinePicture,
    /// A model's answer, with the `screenshot` that the model was shown.
    Analysis,
}

/// The result of one step of a list.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct StepResult {
    /// The step's command.
    pub cmd: String,
    pub success: bool,
    /// The `id` that the caller gave the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// The file that the step saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Why the step failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// What the step returned, or the `default` of an optional step that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip)]
    pub value_kind: ValueKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Effects>,
}

impl StepResult {
    pub fn set_error(&mut self, error: &Error) {
        self.success = false;
        self.error = Some(error.message.clone());
        self.code = Some(error.code);
    }
}

/// The fields of a call's only step, which stand at the top level of its result.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SingleStep {
    /// The command of the call's single step.
    pub cmd: String,
    /// The `id` that the caller gave the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// The file that was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// What the single step returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip)]
    pub value_kind: ValueKind,
    /// What opening the call's URL caused, or what its single step caused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Effects>,
}

impl From<StepResult> for SingleStep {
    fn from(step: StepResult) -> Self {
        Self {
            cmd: step.cmd,
            id: step.id,
            file: step.file,
            value: step.value,
            value_kind: step.value_kind,
            effects: step.effects,
        }
    }
}

/// Which of many pages a result is for.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ListEntry {
    /// The URL's position in the list of `--urls`, from 0. The pages that `--follow` finds count
    /// on from there.
    pub index: usize,
    /// The URL as the list or the link has it.
    pub input: String,
    /// The number of the page under `--next`, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// How many links `--follow` followed to get here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
}

/// What `browse agent` adds to a result.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AgentReport {
    /// The model's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// Whether `--expect` confirmed that the goal is met.
    pub verified: bool,
    /// How many times the model replied.
    pub turns: u32,
    /// The tokens that the model used.
    pub usage: Value,
}

/// What `browse run` adds to a result.
#[derive(Debug, Serialize, JsonSchema)]
pub struct WorkflowReport {
    /// The `id` of the workflow file.
    pub workflow: String,
    /// The output of each workflow step that ran, by its id.
    pub outputs: Map<String, Value>,
}

/// What `scrape` returns for a URL that is a download and not a page.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Download {
    pub stats: Stats,
    /// The file that was saved.
    pub file: String,
}

/// What `screenshot` says of its picture.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Picture {
    /// The picture's width in pixels.
    pub width: u32,
    /// The picture's height in pixels.
    pub height: u32,
    /// The page's outline, or the legend of an annotated picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// The picture as a data: URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
}

/// What `scrape` and `snapshot` read from a page.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PageContent {
    /// The file that was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// What `--schema` extracted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// The page's outline, or the legend of an annotated picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// The page as Markdown, text or HTML.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// What `--metadata` read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

/// Facts about the page that was read.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Stats {
    pub url: String,
    pub title: String,
    /// The HTTP status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The document's media type, unless it is HTML.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// How many elements the snapshot lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element_count: Option<usize>,
    /// How many of them can be operated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interactive_count: Option<usize>,
}

impl From<Visit> for Stats {
    fn from(visit: Visit) -> Self {
        Self {
            url: visit.url,
            title: visit.title,
            status: visit.status,
            ..Self::default()
        }
    }
}

/// How much of the page text a result shows.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Truncated {
    /// The number of characters that are shown.
    pub shown: usize,
    /// The number of characters before the cut.
    pub total: usize,
    /// The file that has the whole result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}
