//! The connection to a browser: calls, replies and events of the Chrome DevTools Protocol.
//!
//! Commands are typed structs, from `headless_chrome` or from [`commands`]. Whoever listens to an
//! event decodes it into a small struct of the fields that it needs.

pub mod commands;
mod connection;
mod guest;
mod ids;
mod message;
pub mod pipe;
pub mod replies;
mod session;
mod websocket;

pub use commands::Done;
pub use connection::{Connection, Listening};
pub use guest::FIRST_GUEST_ID;
pub use headless_chrome::protocol::cdp as protocol;
pub use ids::{ContextId, FrameId, LoaderId, ObjectId, RequestId, SessionId, TabId, WorldId};
pub use message::{Event, repair_surrogates};
pub use protocol::types::Method;
pub use session::{Reply, Session};

/// Declares a command outside `commands`.
macro_rules! method {
    ($name:ident = $wire:literal { $($field:ident: $type:ty),* $(,)? } -> $reply:ty) => {
        #[derive(Debug, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        struct $name { $($field: $type),* }

        impl $crate::cdp::Method for $name {
            const NAME: &'static str = $wire;
            type ReturnObject = $reply;
        }
    };
}
pub(crate) use method;
