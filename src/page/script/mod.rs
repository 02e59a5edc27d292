//! Runs the caller's code: JavaScript in the page, or Playwright code in Node.js.

pub mod eval;
mod non_json;
mod run_code;
