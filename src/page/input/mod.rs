//! Sends real input to a page, and checks that it had its effect.
//!
//! `keyboard` and `pointer` send the events and remember what is held down. Before an event goes
//! out they ask `approval` and `secret_policy`, so no action can skip those checks. `mouse`,
//! `forms` and `manual` build the actions on top of them.
//!
//! An action that fails leaves no key or button down that it pressed.

mod aim;
pub mod approval;
mod check;
mod clipboard;
pub mod drag;
mod drag_outcome;
mod dropdown;
mod field;
mod fill;
mod focus;
pub mod forms;
mod held;
pub mod keyboard;
pub mod keys;
mod mac_editing;
pub mod manual;
mod manual_recording;
pub mod manual_toolbar;
pub mod mouse;
pub mod pointer;
mod reach_field;
pub mod scroll;
pub mod secret_policy;
mod select;
mod select_text;
mod slider;
mod tap;
mod text_entry;
mod type_text;
mod upload;
mod verdict;
mod verify;
