//! Page subsystems: tabs, navigation, targets, snapshots, input, network and capture.
//!
//! [`Tabs`] lasts as long as the browser. For each step it gives a [`Page`], whose methods return a
//! handle for each subsystem, such as `page.mouse()`. A handle holds only what that subsystem uses.
//!
//! Imports point one way. From the bottom: `state` (what the browser's events have told us),
//! `runtime` (calls into documents), `tabs`, `navigation`, `outline`, `target`, then `snapshot`,
//! `extract`, `audit`, `input` and `capture`, and at the top `subsystems` and `tab_set`.

mod audit;
mod bundle;
mod capture;
mod config;
mod console;
mod downloads;
mod effects;
mod emulate;
mod emulation;
mod extract;
mod geometry;
mod input;
mod navigation;
mod network;
mod outline;
mod runtime;
mod script;
mod snapshot;
mod state;
mod storage;
mod subsystems;
mod tab_set;
mod tabs;
mod target;
mod vitals;
mod world;

pub use audit::run::AuditOptions;
pub use bundle::FirstUse;
pub use capture::compare::ComparisonOptions;
pub use capture::image::Format;
pub use capture::pdf::PdfOptions;
pub use capture::recordings::Medium;
pub use capture::screencast::{Screencast, TabsHandle};
pub use capture::screenshot::ScreenshotOptions;
pub use config::Config;
pub use effects::{Effects, SentRequest};
pub use emulation::clock::ClockTime;
pub use emulation::devices::Device;
pub use emulation::permission::Permission;
pub use emulation::settings::Emulation;
pub use emulation::values::{ColorScheme, Credentials, Header, Size};
pub use extract::content::DocumentType;
pub use extract::metadata::Metadata;
pub use extract::onward::NextControl;
pub use extract::region::Region;
pub use extract::schema::Schema;
pub use extract::scroll::ScrollOptions;
pub use geometry::Point;
pub use input::approval::Confirm;
pub use input::drag::Drag;
pub use input::keys::{Chord, Key, Modifiers};
pub use input::manual::{InputTarget, KeyEvent, Seen, SelectOption};
pub use input::manual_toolbar::HistoryMove;
pub use input::mouse::Click;
pub use input::pointer::Button;
pub use input::scroll::Direction;
pub use input::secret_policy::{SecretEntryPolicy, TextOrigin, login_needed};
pub use navigation::address::Address;
pub use navigation::load::LoadState;
pub use navigation::visit::Visit;
pub use outline::fold::{fold_text, fold_typography};
pub use script::init_script::read_init_script;
pub use snapshot::options::SnapshotOptions;
pub use state::dialogs::{DialogAnswer, RunningInput};
pub use state::network::interception::{Resource, WriteHook};
pub use state::network::routes::{Route, TYPED_RESOURCES, guess_type};
pub use state::tab_owners::TabOwners;
pub use storage::{Area, read_site_logins};
pub use subsystems::Page;
pub use tab_set::Tabs;
pub use target::element::Element;
pub use target::notes::{Detail, FOCUSED_PASSWORD, Locator, Locators};
pub use target::parse::Target;
pub use target::read::Spacing;
pub use target::resolve::Presence;
