//! Audits a page's accessibility with the caller's own copy of axe-core.

mod axe;
mod report;
pub mod run;
