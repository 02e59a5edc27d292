//! Logins that outlast a call: named profiles, and state files.
//!
//! A profile is a real user-data folder and a record of our own, which holds the cookies. The
//! browser's cookie store cannot be relied on: it drops cookies without an expiry when the browser
//! exits, and encrypts the rest with a key that differs between builds.

mod cookie;
mod cookies_txt;
mod exported_cookies;
mod jar;
mod lease;
mod local_storage;
mod login;
mod name;
mod record;
mod site;
mod state;
mod store;
mod summary;

pub use cookie::{Cookie, SameSite};
pub use jar::Jar;
pub use lease::Lease;
pub use local_storage::{Items, LocalStorage, read_local_storage};
pub use login::{check_display, prepare_window, wait_for_person};
pub use name::Name;
pub use site::Site;
pub use state::StorageState;
pub use store::Profile;
