//! What a request must name to be let into the dashboard.

use ring::hmac;

use crate::error::Result;
use crate::http;

/// The number of random bytes in the token.
const TOKEN_BYTES: usize = 24;

/// The dashboard's port, which a request's `Host` must name, and the token that begins every path.
pub struct AccessCheck {
    port: u16,
    token: String,
}

impl AccessCheck {
    /// Makes a new token for a dashboard that listens on `port`.
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self {
            port,
            token: http::token(TOKEN_BYTES)?,
        })
    }

    /// Returns the dashboard's URL, which includes the token.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Returns the accepted values of the `Host` header.
    pub fn hosts(&self) -> [String; 2] {
        ["127.0.0.1", "localhost"].map(|name| match self.port {
            80 => name.into(),
            port => format!("{name}:{port}"),
        })
    }

    /// Returns true if `given` is the token. The comparison takes constant time.
    pub fn is_token(&self, given: &str) -> bool {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.token.as_bytes());
        let expected = hmac::sign(&key, self.token.as_bytes());
        hmac::verify(&key, given.as_bytes(), expected.as_ref()).is_ok()
    }
}
