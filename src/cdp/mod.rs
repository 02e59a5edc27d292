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
pub use session::{Reply, Session};
