//! The protocol commands that we declare ourselves, by domain.
//!
//! A command is here if its struct in `headless_chrome` is missing or stale, takes ids as plain
//! strings, or is mostly fields that we never set. The others are used from [`super::protocol`].
//! A field that is `None` is not sent.

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::ids::{ContextId, ObjectId, RequestId, SessionId, TabId, WorldId};
use super::replies::{
    AttachedSession, Base64Data, BrowserContexts, CommandLine, Compiled, Cookies, CreatedContext,
    CreatedTarget, DescribedNode, DescribedTarget, EncodedBody, Evaluated, FrameTreeReply,
    LayoutMetrics, Navigated, NavigationHistory, OpenedStream, ResolvedNode, StreamChunk,
    TargetList, Version,
};

/// The reply of a command that only has to succeed.
pub type Done = IgnoredAny;

/// Declares each command as a struct, with its name on the wire and the type of its reply.
macro_rules! commands {
    ($($name:ident = $wire:literal { $($field:ident: $type:ty),* $(,)? } -> $reply:ty;)*) => {$(
        #[doc = concat!("The `", $wire, "` command.")]
        #[derive(Debug, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $(pub $field: $type),* }

        impl headless_chrome::protocol::cdp::types::Method for $name {
            const NAME: &'static str = $wire;
            type ReturnObject = $reply;
        }
    )*};
}

commands! {
    GetCommandLine = "Browser.getBrowserCommandLine" {} -> CommandLine;
    GetVersion = "Browser.getVersion" {} -> Version;
    SetPermission = "Browser.setPermission" {
        permission: Value,
        setting: &'static str,
        browser_context_id: Option<ContextId>,
    } -> Done;

    DescribeNode = "DOM.describeNode" { object_id: ObjectId } -> DescribedNode;
    ResolveNode = "DOM.resolveNode" { backend_node_id: u32, execution_context_id: u32 }
        -> ResolvedNode;

    ClearDeviceMetrics = "Emulation.clearDeviceMetricsOverride" {} -> Done;
    SetDeviceMetrics = "Emulation.setDeviceMetricsOverride" {
        width: u32,
        height: u32,
        screen_width: u32,
        screen_height: u32,
        device_scale_factor: f64,
        mobile: bool,
        screen_orientation: Option<Value>,
    } -> Done;
    SetEmulatedMedia = "Emulation.setEmulatedMedia" {
        media: Option<&'static str>,
        features: Vec<NameValue>,
    } -> Done;
    SetGeolocation = "Emulation.setGeolocationOverride" {
        latitude: f64,
        longitude: f64,
        accuracy: f64,
    } -> Done;

    ContinueRequest = "Fetch.continueRequest" {
        request_id: RequestId,
        headers: Option<Vec<NameValue>>,
    } -> Done;
    ContinueWithAuth = "Fetch.continueWithAuth" {
        request_id: RequestId,
        auth_challenge_response: Value,
    } -> Done;
    DisableFetch = "Fetch.disable" {} -> Done;
    EnableFetch = "Fetch.enable" { patterns: Vec<Value>, handle_auth_requests: bool } -> Done;
    FailRequest = "Fetch.failRequest" { request_id: RequestId, error_reason: &'static str } -> Done;
    FulfillRequest = "Fetch.fulfillRequest" {
        request_id: RequestId,
        response_code: u16,
        response_phrase: &'static str,
        response_headers: Vec<NameValue>,
        body: String,
    } -> Done;

    DispatchDragEvent = "Input.dispatchDragEvent" {
        r#type: &'static str,
        x: f64,
        y: f64,
        data: Value,
        modifiers: u32,
    } -> Done;
    DispatchKeyEvent = "Input.dispatchKeyEvent" {
        r#type: &'static str,
        modifiers: u32,
        key: String,
        code: String,
        windows_virtual_key_code: u32,
        location: u8,
        text: Option<String>,
        commands: Vec<&'static str>,
    } -> Done;
    DispatchMouseEvent = "Input.dispatchMouseEvent" {
        r#type: &'static str,
        x: f64,
        y: f64,
        button: Option<&'static str>,
        buttons: u8,
        force: f64,
        click_count: u8,
        modifiers: u32,
        delta_x: Option<f64>,
        delta_y: Option<f64>,
    } -> Done;
    DispatchTouchEvent = "Input.dispatchTouchEvent" {
        r#type: &'static str,
        touch_points: Value,
        modifiers: u32,
    } -> Done;

    ReadStream = "IO.read" { handle: String } -> StreamChunk;

    ConfigureDurableMessages = "Network.configureDurableMessages" {
        max_total_buffer_size: usize,
        max_resource_buffer_size: usize,
    } -> Done;
    EmulateNetworkConditions = "Network.emulateNetworkConditions" {
        offline: bool,
        latency: u8,
        download_throughput: i8,
        upload_throughput: i8,
    } -> Done;
    EnableNetwork = "Network.enable" {
        max_total_buffer_size: usize,
        max_resource_buffer_size: usize,
        max_post_data_size: usize,
    } -> Done;
    GetRequestPostData = "Network.getRequestPostData" { request_id: RequestId } -> EncodedBody;
    GetResponseBody = "Network.getResponseBody" { request_id: RequestId } -> EncodedBody;
    SetUserAgent = "Network.setUserAgentOverride" {
        user_agent: String,
        accept_language: Option<String>,
        platform: Option<&'static str>,
        user_agent_metadata: Option<Value>,
    } -> Done;

    AcknowledgeScreencastFrame = "Page.screencastFrameAck" { session_id: i64 } -> Done;
    CaptureViewport = "Page.captureScreenshot" { format: &'static str, quality: u8 } -> Base64Data;
    GetFrameTree = "Page.getFrameTree" {} -> FrameTreeReply;
    GetLayoutMetrics = "Page.getLayoutMetrics" {} -> LayoutMetrics;
    GetNavigationHistory = "Page.getNavigationHistory" {} -> NavigationHistory;
    Navigate = "Page.navigate" { url: String } -> Navigated;
    PrintToPdf = "Page.printToPDF" {
        print_background: bool,
        prefer_c_s_s_page_size: bool,
        paper_width: Option<f64>,
        paper_height: Option<f64>,
    } -> Base64Data;
    Reload = "Page.reload" {} -> Done;
    StartScreencast = "Page.startScreencast" {
        format: &'static str,
        quality: u8,
        max_width: u32,
        max_height: u32,
    } -> Done;
    StartScreenRecording = "Page.startScreenRecording" {
        max_width: u32,
        max_height: u32,
        frame_rate: u8,
    } -> OpenedStream;
    StopScreenRecording = "Page.stopScreenRecording" {} -> Done;

    CallFunctionOn = "Runtime.callFunctionOn" {
        function_declaration: &'static str,
        unique_context_id: Option<WorldId>,
        object_id: Option<ObjectId>,
        arguments: Value,
        await_promise: bool,
        return_by_value: bool,
        user_gesture: Option<bool>,
    } -> Evaluated;
    CompileScript = "Runtime.compileScript" {
        expression: String,
        source_u_r_l: &'static str,
        persist_script: bool,
    } -> Compiled;
    Evaluate = "Runtime.evaluate" {
        expression: String,
        unique_context_id: Option<WorldId>,
        object_group: Option<&'static str>,
        include_command_line_a_p_i: Option<bool>,
        return_by_value: Option<bool>,
        silent: Option<bool>,
        repl_mode: Option<bool>,
        user_gesture: Option<bool>,
    } -> Evaluated;
    EvaluateDeeply = "Runtime.evaluate" {
        expression: &'static str,
        unique_context_id: WorldId,
        serialization_options: Value,
    } -> Evaluated;
    ReleaseObject = "Runtime.releaseObject" { object_id: ObjectId } -> Done;

    ClearCookies = "Storage.clearCookies" { browser_context_id: Option<ContextId> } -> Done;
    GetCookies = "Storage.getCookies" { browser_context_id: Option<ContextId> } -> Cookies;
    SetCookies = "Storage.setCookies" {
        cookies: Vec<Value>,
        browser_context_id: Option<ContextId>,
    } -> Done;

    AttachToBrowser = "Target.attachToBrowserTarget" {} -> AttachedSession;
    AttachToTarget = "Target.attachToTarget" { target_id: TabId, flatten: bool } -> AttachedSession;
    CloseTarget = "Target.closeTarget" { target_id: TabId } -> Done;
    CreateBrowserContext = "Target.createBrowserContext" {} -> CreatedContext;
    CreateHiddenTarget = "Target.createTarget" { url: &'static str, background: bool, hidden: bool }
        -> CreatedTarget;
    CreateTarget = "Target.createTarget" {
        url: String,
        browser_context_id: Option<ContextId>,
        new_window: Option<bool>,
        background: Option<bool>,
    } -> CreatedTarget;
    DetachFromTarget = "Target.detachFromTarget" { session_id: SessionId } -> Done;
    DisposeBrowserContext = "Target.disposeBrowserContext" { browser_context_id: ContextId } -> Done;
    GetBrowserContexts = "Target.getBrowserContexts" {} -> BrowserContexts;
    GetTargetInfo = "Target.getTargetInfo" { target_id: TabId } -> DescribedTarget;
    GetTargets = "Target.getTargets" {} -> TargetList;
    SetDiscoverTargets = "Target.setDiscoverTargets" { discover: bool } -> Done;
}

impl Evaluate {
    /// Returns the command that evaluates an expression in a session's main world, with no options.
    pub fn new(expression: impl Into<String>) -> Self {
        Self {
            expression: expression.into(),
            unique_context_id: None,
            object_group: None,
            include_command_line_a_p_i: None,
            return_by_value: None,
            silent: None,
            repl_mode: None,
            user_gesture: None,
        }
    }
}

/// An HTTP header or a media feature.
#[derive(Debug, Serialize)]
pub struct NameValue {
    pub name: String,
    pub value: String,
}

impl NameValue {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
        }
    }
}
