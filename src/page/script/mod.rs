//! Runs the caller's code: JavaScript in the page, or Playwright code in Node.js.

pub mod eval;
pub mod init_script;
mod non_json;
mod run_code;
