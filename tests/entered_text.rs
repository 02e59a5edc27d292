//! Text that steps enter, in traces and recordings.
