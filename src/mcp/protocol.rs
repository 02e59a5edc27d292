//! The protocol thread. It speaks MCP on stdin and stdout, and queues the tool calls.

use std::sync::mpsc::Sender;

use anyhow::Context;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use tokio::sync::oneshot;

use super::incoming::HasLoneSurrogate;
use super::progress::Progress;
use super::transport::StdioTransport;
use crate::deadline::{self, Cancel};
use crate::error::{Error, unknown};
use crate::toolbox::{INSTRUCTIONS, ToolOutput, Toolbox};

/// A tool call that is waiting for the main thread.
pub struct QueuedCall {
    pub name: String,
    pub arguments: Map<String, Value>,
    pub has_lone_surrogate: bool,
    pub cancel: Cancel,
    pub progress: Progress,
    pub reply: oneshot::Sender<ToolOutput>,
}

/// Cancels a call once nothing waits for it, because the client has cancelled it or has gone.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub struct Server {
    tools: Vec<Tool>,
    queue: Sender<QueuedCall>,
}

impl Server {
    pub fn new(toolbox: &Toolbox, queue: Sender<QueuedCall>) -> Self {
        let mut tools = Vec::new();
        for tool in toolbox.tools() {
            let listed = Tool::new(
                tool.name.clone(),
                tool.description.clone(),
                tool.schema.clone(),
            );
            tools.push(listed.with_annotations(ToolAnnotations::new().read_only(tool.read_only)));
        }
        Self { tools, queue }
    }

    /// Serves until the client has gone. The queue is closed when this returns.
    pub fn run(self) -> anyhow::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()
            .context("cannot start the MCP server's runtime")?;
        let outcome = runtime.block_on(self.serve_stdio());
        // An ordinary shutdown would wait for a write that the client may never read.
        runtime.shutdown_background();
        outcome
    }

    async fn serve_stdio(self) -> anyhow::Result<()> {
        let transport = StdioTransport::start().context("cannot start reading stdin")?;
        let service = match self.serve(transport).await {
            Ok(service) => service,
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            Err(cause) => {
                return Err(Error::invalid(cause.to_string()))
                    .context("the client did not begin with MCP's handshake");
            }
        };
        service.waiting().await.context("the MCP server stopped")?;
        Ok(())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("browse", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    /// Queues the call before awaiting anything, so that calls run in the order of their arrival.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let names = || self.tools.iter().map(|tool| &*tool.name);
        if !names().any(|name| name == request.name) {
            let error = unknown("tool", &request.name, names());
            let hint = error.hint.map(|hint| format!(". {hint}"));
            let message = error.message + &hint.unwrap_or_default();
            return Err(ErrorData::invalid_params(message, None));
        }
        let progress = Progress::default();
        let (reply, replied) = oneshot::channel();
        let cancel = Cancel::default();
        let _cancel_on_drop = CancelOnDrop(cancel.clone());
        // If the main thread has stopped, `reply` is dropped and the wait below ends at once.
        let _ = self.queue.send(QueuedCall {
            name: request.name.into_owned(),
            arguments: request.arguments.unwrap_or_default(),
            has_lone_surrogate: context.extensions.get::<HasLoneSurrogate>().is_some(),
            cancel,
            progress: progress.clone(),
            reply,
        });
        deadline::notify_waiters();
        let report = async {
            if let Some(token) = context.meta.get_progress_token() {
                progress.report(token, &context.peer).await;
            }
            std::future::pending().await
        };
        let output = tokio::select! {
            biased;
            output = context.ct.run_until_cancelled(replied) => output,
            never = report => never,
        };
        match output {
            Some(Ok(output)) => Ok(tool_result(&output).into()),
            _ => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }
}

fn tool_result(output: &ToolOutput) -> CallToolResult {
    let mut content = vec![ContentBlock::text(output.json.to_string())];
    for image in &output.images {
        content.push(ContentBlock::image(&image.base64, image.media_type));
    }
    if output.success {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    }
}
