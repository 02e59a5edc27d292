//! Finds the closed shadow roots that a document's HTML declares.
//!
//! The hooks learn of a closed root when a script attaches it. The parser attaches a declared one,
//! so only the protocol can find it. `js/isolated/dom/declared-roots.js` chooses the elements to ask
//! about, and each root that is found is handed to the hooks.

use serde_json::{Value, json};

use super::document::Document;
use crate::cdp::commands::{EvaluateDeeply, ReleaseObject};
use crate::error::Result;

/// How many levels of declared roots inside one another are followed.
const MAX_NESTING: usize = 16;

impl Document<'_> {
    /// Makes the declared roots known to our scripts, once for each document that has been parsed.
    pub(super) fn adopt_declared_roots(&self) -> Result<()> {
        if self.world.knows_declared_roots() {
            return Ok(());
        }
        let Some(sample) = self.closed_roots_of("possibleHosts(false)") else {
            return Ok(());
        };
        if !sample.is_empty() {
            for _ in 0..MAX_NESTING {
                let roots = self.closed_roots_of("possibleHosts(true)");
                let Some(roots) = roots.filter(|roots| !roots.is_empty()) else {
                    break;
                };
                self.share_roots(&roots)?;
            }
        }
        self.world.set_knows_declared_roots();
        Ok(())
    }

    /// Returns the ids of the closed roots of the elements that an expression lists. Returns `None`
    /// if the document cannot say, which the caller's next call will report.
    fn closed_roots_of(&self, expression: &'static str) -> Option<Vec<u32>> {
        // The globals come with any function, and this one has the least code.
        self.world.load_scripts_for(&["identity"]);
        let reply = self.world.session.send(EvaluateDeeply {
            expression,
            unique_context_id: self.world.id.clone(),
            serialization_options: json!({"serialization": "deep"}),
        });
        let answer = || match reply.poll() {
            Some(outcome) => Some(outcome.ok()),
            None => self.tab.state().current_tab().is_err().then_some(None),
        };
        let result = self.tab.deadline.wait(answer).ok()??.result;
        self.world.session.post(ReleaseObject {
            object_id: result["objectId"].as_str()?.into(),
        });
        let hosts = result["deepSerializedValue"]["value"].as_array()?;
        Some(hosts.iter().filter_map(closed_root_id).collect())
    }

    fn share_roots(&self, roots: &[u32]) -> Result<()> {
        let world = self.main_world()?;
        for root in roots {
            let node = self.resolve_node(*root, &world)?;
            let source = "(root) => window['browse:hooks']?.shareRoot(root)";
            drop(world.call(source, json!([{"objectId": node.object_id}])));
        }
        Ok(())
    }
}

/// Returns the backend node id of a serialised element's shadow root, if that is closed.
fn closed_root_id(host: &Value) -> Option<u32> {
    let root = &host["value"]["shadowRoot"]["value"];
    if root["mode"] != "closed" {
        return None;
    }
    root["backendNodeId"].as_u64()?.try_into().ok()
}
