//! Random ids for jobs, workers and databases.

use crate::http;

/// The number of random bytes in an id. A job's id grants access to it, so it must be unguessable.
const ID_BYTES: usize = 20;

/// Returns a new id in hexadecimal.
pub fn new_id() -> String {
    http::token(ID_BYTES).expect("the system gives random bytes")
}

/// Returns true if the text has the form of an id.
pub fn is_id(text: &str) -> bool {
    text.len() == 2 * ID_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
