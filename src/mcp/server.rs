//! The protocol's side: lists the tools, and queues their calls.

use std::sync::mpsc::Sender;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use tokio::sync::oneshot;

use crate::deadline;
use crate::deadline::Cancel;
use crate::error::{Code, Error, Result};
use crate::toolbox;
use crate::toolbox::{Answer, INSTRUCTIONS};

pub struct Call {
    pub name: String,
    pub arguments: Map<String, Value>,
    pub cancel: Cancel,
    pub reply: oneshot::Sender<Answer>,
}

/// Stops a call once nobody waits for it: the client cancelled it, or has gone.
struct Interest(Cancel);

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub struct Server {
    tools: Vec<Tool>,
    queue: Sender<Call>,
}

impl Server {
    pub fn new(tools: &[toolbox::Tool], queue: Sender<Call>) -> Self {
        let listed = |tool: &toolbox::Tool| {
            Tool::new(
                tool.name.clone(),
                tool.description.clone(),
                tool.schema.clone(),
            )
            .with_annotations(ToolAnnotations::new().read_only(tool.read_only))
        };
        Self {
            tools: tools.iter().map(listed).collect(),
            queue,
        }
    }

    /// Serves until the client has gone. The queue is closed when this returns.
    pub fn run(self) -> Result<()> {
        let internal = |cause: String| Error::new(Code::Internal, cause);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build();
        let runtime = runtime.map_err(|cause| internal(cause.to_string()))?;
        let served = runtime.block_on(async {
            match self.serve(rmcp::transport::stdio()).await {
                Ok(running) => running
                    .waiting()
                    .await
                    .map(drop)
                    .map_err(|cause| internal(cause.to_string())),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(cause) => Err(Error::invalid(format!(
                    "the client did not begin as MCP asks: {cause}"
                ))),
            }
        });
        // A read of stdin may be under way, and would be waited for.
        runtime.shutdown_background();
        served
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

    /// The call is queued before anything is awaited, so the queue has the order of arrival.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let ((reply, answered), interest) = (oneshot::channel(), Interest(Cancel::default()));
        let arguments = request.arguments.unwrap_or_default();
        drop(self.queue.send(Call {
            name: request.name.into_owned(),
            arguments,
            cancel: interest.0.clone(),
            reply,
        }));
        deadline::notify_waiters();
        let answer = context
            .ct
            .run_until_cancelled(answered)
            .await
            .and_then(Result::ok);
        let answer =
            answer.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        let images = answer
            .images
            .iter()
            .map(|image| ContentBlock::image(&image.base64, image.media_type));
        let content = [ContentBlock::text(answer.json.to_string())]
            .into_iter()
            .chain(images)
            .collect();
        Ok(if answer.failed() {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        }
        .into())
    }
}
