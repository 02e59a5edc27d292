//! The value of `--proxy`.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::page::Credentials;

/// The port of a SOCKS proxy whose URL has none.
const DEFAULT_SOCKS_PORT: u16 = 1080;

/// A proxy's URL, split in two because the browser's switch cannot carry credentials.
#[derive(Clone, Debug)]
pub struct Proxy {
    /// `scheme://host:port`.
    pub(super) server: String,
    pub credentials: Option<Credentials>,
}

impl FromStr for Proxy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let default_scheme = if text.contains("://") { "" } else { "http://" };
        let url =
            Url::parse(&format!("{default_scheme}{text}")).map_err(|cause| cause.to_string())?;
        let scheme = url.scheme().replace("socks5h", "socks5");
        let host = url.host_str().ok_or("it has no host")?;
        let port = url.port_or_known_default().unwrap_or(DEFAULT_SOCKS_PORT);
        let credentials = credentials_in(&url);
        match scheme.as_str() {
            "socks4" | "socks5" if credentials.is_some() => {
                Err("the browser cannot give a password to a SOCKS proxy".into())
            }
            "http" | "https" | "socks4" | "socks5" => Ok(Self {
                server: format!("{scheme}://{host}:{port}"),
                credentials,
            }),
            _ => Err("its scheme is not http, https, socks4 or socks5".into()),
        }
    }
}

fn credentials_in(url: &Url) -> Option<Credentials> {
    if url.username().is_empty() {
        return None;
    }
    let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    Some(Credentials {
        user: decode(url.username()),
        password: decode(url.password().unwrap_or_default()),
    })
}
