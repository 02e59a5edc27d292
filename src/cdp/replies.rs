//! The replies to the commands that we declare. Each has only the fields that we read, so that a
//! field which the browser adds or drops elsewhere breaks nothing.

use serde::Deserialize;
use serde_json::Value;

use super::ids::{ContextId, FrameId, LoaderId, ObjectId, SessionId, TabId};

/// The browser's name and version.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    pub product: String,
    #[serde(default)]
    pub user_agent: String,
}

/// The reply to `Browser.getBrowserCommandLine`.
#[derive(Debug, Deserialize)]
pub struct CommandLine {
    pub arguments: Vec<String>,
}

/// A DOM node.
#[derive(Debug, Deserialize)]
pub struct DescribedNode {
    pub node: Node,
}

/// What we use of a DOM node's description.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub backend_node_id: u32,
}

/// A DOM node as a JavaScript object.
#[derive(Debug, Deserialize)]
pub struct ResolvedNode {
    pub object: RemoteObject,
}

/// A reference to a JavaScript object.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteObject {
    pub object_id: Option<ObjectId>,
}

/// A part of a stream.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StreamChunk {
    pub data: String,
    #[serde(default)]
    pub base64_encoded: bool,
    pub eof: bool,
}

/// A stream to read with `IO.read`.
#[derive(Debug, Deserialize)]
pub struct OpenedStream {
    pub stream: String,
}

/// The body of a request or a response.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EncodedBody {
    #[serde(alias = "postData")]
    pub body: String,
    #[serde(default)]
    pub base64_encoded: bool,
}

/// An image or a PDF, in base64.
#[derive(Debug, Deserialize)]
pub struct Base64Data {
    pub data: String,
}

/// The frames of one session.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTreeReply {
    pub frame_tree: FrameTree,
}

/// A frame and the frames inside it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTree {
    pub frame: FrameInfo,
    #[serde(default)]
    pub child_frames: Vec<FrameTree>,
}

/// A frame and the document that it holds.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameInfo {
    pub id: FrameId,
    pub parent_id: Option<FrameId>,
    pub loader_id: LoaderId,
    pub url: String,
    #[serde(default)]
    pub url_fragment: String,
    pub unreachable_url: Option<String>,
}

/// The size of a tab's viewport.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LayoutMetrics {
    pub css_layout_viewport: LayoutViewport,
}

/// A viewport without its scroll bars, in CSS pixels.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LayoutViewport {
    pub client_width: f64,
    pub client_height: f64,
}

/// A tab's history.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NavigationHistory {
    pub current_index: usize,
    pub entries: Vec<HistoryEntry>,
}

/// One page in a tab's history.
#[derive(Debug, Deserialize)]
pub struct HistoryEntry {
    pub id: u32,
    pub url: String,
}

/// The browser's answer to a navigation. It has no loader if the document stayed.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Navigated {
    pub loader_id: Option<LoaderId>,
    #[serde(default)]
    pub error_text: String,
    #[serde(default)]
    pub is_download: bool,
}

/// The outcome of running script. `result` is the protocol's `RemoteObject`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: Value,
    pub exception_details: Option<Value>,
}

/// The outcome of parsing script.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compiled {
    pub exception_details: Option<Value>,
}

/// Cookies, in the protocol's shape.
#[derive(Debug, Deserialize)]
pub struct Cookies {
    pub cookies: Vec<Value>,
}

/// A new session.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AttachedSession {
    pub session_id: SessionId,
}

/// A new browser context.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedContext {
    pub browser_context_id: ContextId,
}

/// A new tab.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedTarget {
    pub target_id: TabId,
}

/// The browser contexts other than the default one.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserContexts {
    pub browser_context_ids: Vec<ContextId>,
}

/// One target.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DescribedTarget {
    pub target_info: TargetInfo,
}

/// Every target of the browser.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetList {
    pub target_infos: Vec<TargetInfo>,
}

/// A tab, an out-of-process frame or a worker.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: TabId,
    #[serde(rename = "type")]
    pub kind: String,
    pub url: String,
    #[serde(default)]
    pub title: String,
    pub opener_id: Option<TabId>,
    pub browser_context_id: Option<ContextId>,
}
