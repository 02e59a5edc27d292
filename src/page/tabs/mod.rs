//! Opens, lists, selects and closes tabs.

mod attached;
pub mod control;
pub mod hung_script;
