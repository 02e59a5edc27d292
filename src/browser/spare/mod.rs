//! The spare browser of `--prewarm`: one that has been started ahead of the call that will use it.
//!
//! A call that ends starts a keeper, which is `browse` itself. The keeper starts a browser, and
//! waits on a socket. The next call that would start the same browser connects, and is handed the
//! browser's pipes. When that call hangs up, the keeper ends the browser and exits.

mod keeper;
mod recipe;
mod registry;

pub use keeper::{KEEPER_FLAG, keep};
pub use recipe::{Recipe, TakenSpare};
pub use registry::Registry;
