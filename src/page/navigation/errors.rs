//! The errors of a navigation, each with a hint that fits its cause.

use crate::error::{Cause, Code, Error, shorten};

/// A part of the browser's error name, and what to do about it.
const HINTS: [(&str, &str); 10] = [
    (
        "ERR_INTERNET_DISCONNECTED",
        "There is no network here. In an agent's sandbox, ask your user to allow the network, or \
         to let `browse` run outside the sandbox.",
    ),
    (
        "ERR_PROXY_CERT",
        "The proxy's certificate is not trusted. Give its issuer's certificate with --ca-cert.",
    ),
    (
        "ERR_TUNNEL",
        "The proxy refused that host, or wants a password. Check --proxy, or the proxy variables.",
    ),
    (
        "ERR_CERT",
        "The site's certificate is not trusted. Give its issuer's certificate with --ca-cert, or \
         accept any with --insecure.",
    ),
    (
        "ERR_SSL",
        "The server may not speak TLS on that port: try http://.",
    ),
    (
        "ERR_NAME",
        "Check the host's spelling and this machine's network.",
    ),
    ("ERR_PROXY", "Check --proxy, or the proxy variables."),
    (
        "AUTH",
        "It asks for a password: use `set credentials USER PASS` first. A proxy's password goes \
         in --proxy.",
    ),
    (
        "ERR_UNSAFE_PORT",
        "The browser refuses that port. Allow it with --browser-arg=--explicitly-allowed-ports=PORT.",
    ),
    ("ERR_FILE", "Check the file's path."),
];

/// Parts of the browser's names for the failures that may pass by themselves.
const NETWORK_FAULTS: [&str; 11] = [
    "_CONNECTION_",
    "ERR_ADDRESS_UNREACHABLE",
    "ERR_EMPTY_RESPONSE",
    "ERR_HTTP2_",
    "ERR_INTERNET_DISCONNECTED",
    "ERR_NAME_",
    "ERR_NETWORK_",
    "ERR_QUIC_",
    "ERR_RESPONSE_HEADERS_TRUNCATED",
    "ERR_SOCKET_NOT_CONNECTED",
    "TIMED_OUT",
];

/// Returns the error for a URL that brought no page. `reason` is in the browser's words.
pub fn navigation_failed(url: &str, reason: &str) -> Error {
    let hint = match HINTS.iter().find(|(sign, _)| reason.contains(sign)) {
        Some((_, hint)) => hint,
        None => "Check the URL, and that its server is running.",
    };
    let message = format!("cannot open {}: {reason}", shorten(url, 200));
    let error = Error::new(Code::NavigationFailed, message).hint(hint);
    if NETWORK_FAULTS.iter().any(|sign| reason.contains(sign)) {
        return error.caused_by(Cause::Network);
    }
    error
}

pub fn http_error(url: &str, status: u16) -> Error {
    let message = format!("{} answered with HTTP {status}", shorten(url, 200));
    Error::new(Code::HttpError, message)
        .with_status(status)
        .hint("Leave out --fail to read the error page.")
}

/// Returns the error for a server that is silent. `subject` is a URL, or "the page".
pub fn no_answer(subject: &str) -> Error {
    Error::new(
        Code::Timeout,
        format!("{} has not answered", shorten(subject, 200)),
    )
    .hint("Check that the server is up, or raise --navigation-timeout.")
    .caused_by(Cause::Network)
}
