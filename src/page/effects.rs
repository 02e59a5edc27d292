//! What a step caused, in the shape that results give it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a step caused. A kind of effect that did not happen is absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Effects {
    /// The URL that the current tab went to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub navigated: Option<String>,
    /// The dialogs that the page opened, and how each was answered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dialogs: Vec<AnsweredDialog>,
    /// The tabs that the page opened. They do not become current.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub opened_tabs: Vec<OpenedTab>,
    /// The paths of the files that were downloaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<String>,
    /// The exceptions that the page did not catch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub page_errors: Vec<String>,
    /// The requests that got no answer, or a status of 400 or above.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_requests: Vec<FailedRequest>,
    /// The URLs that a guardrail kept the page from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked: Vec<String>,
    /// The text of new alerts, statuses, validation messages and modals.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub announced: Vec<String>,
}

impl Effects {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the effects of a later step to these.
    pub fn merge(&mut self, later: Self) {
        self.navigated = later.navigated.or(self.navigated.take());
        self.dialogs.extend(later.dialogs);
        self.opened_tabs.extend(later.opened_tabs);
        self.downloads.extend(later.downloads);
        self.page_errors.extend(later.page_errors);
        self.failed_requests.extend(later.failed_requests);
        self.blocked.extend(later.blocked);
        self.announced.extend(later.announced);
    }
}

/// A JavaScript dialog that was answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AnsweredDialog {
    /// One of `alert`, `confirm`, `prompt` and `beforeunload`.
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    pub accepted: bool,
}

/// A tab that the page opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenedTab {
    /// The number to give `tab select`.
    pub index: usize,
    pub url: String,
}

/// A request that failed. It has either a `status` or an `error`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailedRequest {
    pub method: String,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why no answer came, in the browser's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A request that the page sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SentRequest {
    pub method: String,
    pub url: String,
    /// The HTTP status, or null if no answer has come.
    pub status: Option<u16>,
}
