//! The permission that a page's Copy button needs.

use crate::cdp::commands::SetPermission;
use crate::cdp::{ContextId, Session};

/// Lets pages write to the clipboard after a click, as a desktop browser does and the headless shell
/// does not. Reading it takes another permission, which a page gets only from `set permissions`.
pub(super) fn allow_copying(root: &Session, browser_context_id: Option<ContextId>) {
    root.post(SetPermission {
        permission: serde_json::json!({"name": "clipboard-write"}),
        setting: "granted",
        browser_context_id,
    });
}
