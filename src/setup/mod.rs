//! Sets a machine up: installs a browser or the agent skills, and checks that calls can work.

mod doctor;
mod install;
mod shell_download;
mod skills;
mod unpack;

pub use doctor::examine;
pub use install::Install;
