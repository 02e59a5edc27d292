//! `BROWSE_LOG`.
