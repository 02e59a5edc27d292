//! The result of a step that succeeded.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::Usage;
use crate::page::Visit;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub value: StepValue,
    /// The file that the step saved or downloaded.
    pub file: Option<PathBuf>,
}

/// The `value` of a step's result.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(untagged)]
pub enum StepValue {
    /// The result has no `value`, which is not the same as a `value` of null.
    #[default]
    None,
    /// Text of the page, which `--max-chars` may cut.
    Text(String),
    /// An outline of the page, which `--max-chars` may cut.
    Snapshot(String),
    Visit(Visit),
    Screenshot(Picture),
    Analysis(Analysis),
    /// The values or labels that `select` chose, as the page spells them.
    Chosen(Vec<String>),
    /// Data that nothing after the command looks into.
    Data(Value),
}

#[derive(Clone, Debug, Serialize)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// The snapshot lines of the controls that `--annotate` marked. `--max-chars` may cut them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// The picture as a data: URL, if the caller asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// How to convert the picture's points for `mouse`, for a caller that is shown the picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coordinates: Option<String>,
    /// The content of the outcome's `file`, if the picture was saved.
    #[serde(skip)]
    pub bytes: Option<Vec<u8>>,
}

/// A model's answer to a question about the page.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    pub analysis: String,
    pub usage: Usage,
    /// The picture that the model saw as a data: URL, if the caller asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
}

impl StepValue {
    pub fn to_json(&self) -> Option<Value> {
        match self {
            Self::None => None,
            value => Some(json!(value)),
        }
    }
}

impl Outcome {
    pub fn data(value: impl serde::Serialize) -> Self {
        StepValue::Data(serde_json::json!(value)).into()
    }

    pub fn text(text: String) -> Self {
        StepValue::Text(text).into()
    }

    pub fn file(file: PathBuf) -> Self {
        Self {
            value: StepValue::None,
            file: Some(file),
        }
    }
}

impl From<StepValue> for Outcome {
    fn from(value: StepValue) -> Self {
        Self { value, file: None }
    }
}

impl From<Visit> for Outcome {
    fn from(visit: Visit) -> Self {
        Self {
            file: visit.file.clone(),
            value: StepValue::Visit(visit),
        }
    }
}

impl From<()> for Outcome {
    fn from((): ()) -> Self {
        Self::default()
    }
}
