//! Tells the browser what pages may use without asking.

use super::State;
use crate::cdp::commands::SetPermission;
use crate::cdp::{Done, Reply, TabId};
use crate::page::emulation::permission::Permission;

impl State {
    /// Gives a tab's pages the emulation's permissions, and takes back the others of `before`.
    /// Returns the replies that have to succeed.
    pub(super) fn apply_permissions(&self, tab: &TabId, before: &[Permission]) -> Vec<Reply<Done>> {
        let granted = self.emulation.granted_permissions();
        let mut changes = Vec::new();
        for permission in before {
            // A page's Copy button keeps the permission that it had from the start.
            if !granted.contains(permission) && *permission != Permission::ClipboardWrite {
                changes.push((permission, "prompt"));
            }
        }
        changes.extend(granted.iter().map(|permission| (permission, "granted")));
        let mut replies = Vec::new();
        for (permission, setting) in changes {
            let command = |browser_context_id| SetPermission {
                permission: permission.descriptor(),
                setting,
                browser_context_id,
            };
            replies.push(self.root.send(command(self.context.clone())));
            // A permission belongs to a browser context, and in someone else's browser each tab may
            // be in another. The browser may refuse the id of its default one, which `None` covers.
            if self.attached
                && self.context.is_none()
                && let Some(tab) = self.tabs.get(tab)
            {
                self.root.post(command(tab.context.clone()));
            }
        }
        replies
    }
}
