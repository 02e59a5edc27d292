//! Opens, lists, selects and closes tabs.

mod attached;
pub mod control;
mod hung_script;
