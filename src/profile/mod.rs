//! Logins that outlast a call: named profiles, and state files.
//!
//! A profile is a real user-data folder and a record of our own, which holds the cookies. The
//! browser's cookie store cannot be relied on: it drops cookies without an expiry when the browser
//! exits, and encrypts the rest with a key that differs between builds.

mod cookie;
mod cookies_txt;
mod jar;
mod lease;
mod login;
mod name;
mod record;
mod state;
mod store;
mod summary;

pub use cookie::{Cookie, SameSite};
pub use jar::Jar;
pub use lease::Lease;
pub use login::{check_display, prepare_window, wait_for_person};
pub use name::Name;
pub use state::{Origin, StorageState};
pub use store::Profile;
