//! The failures of a connection that trying again cannot mend, each with its remedy.

use std::error::Error;
use std::fmt::{self, Display};
use std::io;

#[derive(Debug)]
struct LastingFailure {
    message: String,
    remedy: &'static str,
}

impl Display for LastingFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for LastingFailure {}

/// Returns an error in which [`remedy`] finds this remedy.
pub(super) fn lasting(message: String, remedy: &'static str) -> io::Error {
    io::Error::other(LastingFailure { message, remedy })
}

/// Returns what the user can do, if a request failed over a certificate or a proxy's settings.
pub fn remedy(error: &(dyn Error + 'static)) -> Option<&'static str> {
    let io_error = match error.downcast_ref() {
        Some(ureq::Error::Io(inner)) => inner,
        _ => error.downcast_ref::<io::Error>()?,
    };
    let failure = io_error.get_ref()?.downcast_ref::<LastingFailure>()?;
    Some(failure.remedy)
}
