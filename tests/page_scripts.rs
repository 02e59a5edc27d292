//! The bundles of the page scripts.
