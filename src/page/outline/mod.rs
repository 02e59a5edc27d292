//! The page as lines with refs. Snapshots print these lines, and targets find elements by them.

pub mod collect;
pub mod fold;
pub mod line;
pub mod line_target;
pub mod read_line;
pub mod refs;
mod twins;
