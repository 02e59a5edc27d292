//! How bytes become text, in pages and in files.
