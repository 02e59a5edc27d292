//! Each flag's scope, trust and sensitivity.
