//! Asks a proxy for a tunnel to a server: by HTTP's `CONNECT`, by SOCKS 4, or by SOCKS 5 (RFC 1928).

use std::io;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Stream;
use super::failure::lasting;
use super::proxy::{Proxy, ProxyKind};

/// The most bytes that the head of a proxy's response may have.
const MAX_HEAD_BYTES: usize = 64 << 10;

/// Opens the tunnel. `host` is an address if the proxy is of a kind that takes no names.
pub(super) fn open(
    stream: &mut dyn Stream,
    proxy: &Proxy,
    host: &str,
    port: u16,
) -> io::Result<()> {
    match proxy.kind {
        ProxyKind::Http | ProxyKind::Https => by_connect(stream, proxy, host, port),
        ProxyKind::Socks4 | ProxyKind::Socks4a => by_socks4(stream, proxy, host, port),
        ProxyKind::Socks5 | ProxyKind::Socks5h => by_socks5(stream, proxy, host, port),
    }
}

/// Returns the header line that logs in to an HTTP proxy, or nothing if it has no login.
pub(super) fn authorization(proxy: &Proxy) -> String {
    let Some((user, password)) = &proxy.login else {
        return String::new();
    };
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    format!("Proxy-Authorization: Basic {encoded}\r\n")
}

fn by_connect(stream: &mut dyn Stream, proxy: &Proxy, host: &str, port: u16) -> io::Result<()> {
    let login = authorization(proxy);
    let request = format!("CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n{login}\r\n");
    send(stream, request.as_bytes())?;
    // It is read by the byte, because whatever follows the head belongs to the tunnel.
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        head.extend(receive::<1>(stream, proxy)?);
        if head.len() > MAX_HEAD_BYTES {
            return Err(wrong_protocol(proxy));
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut response = httparse::Response::new(&mut headers);
    match response.parse(&head).ok().and(response.code) {
        Some(200..=299) => Ok(()),
        Some(401 | 407) => Err(wrong_login(proxy)),
        Some(status @ 400..=499) => Err(lasting(
            format!("{proxy} refused {host}:{port} with HTTP {status}"),
            "Have the proxy allow that host, or list the host in NO_PROXY.",
        )),
        Some(status) => Err(not_reached(proxy, host, &format!("HTTP {status}"))),
        None => Err(wrong_protocol(proxy)),
    }
}

fn by_socks4(stream: &mut dyn Stream, proxy: &Proxy, host: &str, port: u16) -> io::Result<()> {
    const GRANTED: u8 = 90;
    // An address of 0.0.0.1 means that a name follows the user's.
    let (address, name) = match host.parse() {
        Ok(IpAddr::V4(address)) => (address.octets(), String::new()),
        _ => ([0, 0, 0, 1], format!("{}\0", super::without_brackets(host))),
    };
    let user = proxy.login.as_ref().map_or("", |(user, _)| user);
    let names = format!("{user}\0{name}");
    let request = [&[4, 1], &port.to_be_bytes(), &address[..], names.as_bytes()];
    send(stream, &request.concat())?;
    match receive::<8>(stream, proxy)? {
        [0, GRANTED, ..] => Ok(()),
        [0, code, ..] => Err(not_reached(proxy, host, &format!("SOCKS code {code}"))),
        _ => Err(wrong_protocol(proxy)),
    }
}

fn by_socks5(stream: &mut dyn Stream, proxy: &Proxy, host: &str, port: u16) -> io::Result<()> {
    const IPV4: u8 = 1;
    const NAME: u8 = 3;
    const IPV6: u8 = 4;
    log_in_to_socks5(stream, proxy)?;
    let address = match super::without_brackets(host).parse() {
        Ok(IpAddr::V4(address)) => [&[IPV4], &address.octets()[..]].concat(),
        Ok(IpAddr::V6(address)) => [&[IPV6], &address.octets()[..]].concat(),
        Err(_) => [vec![NAME], with_length(host)?].concat(),
    };
    send(
        stream,
        &[&[5, 1, 0], &address[..], &port.to_be_bytes()].concat(),
    )?;
    // The reply ends with the proxy's own address and port, which are of no use to us.
    let address_bytes = match receive(stream, proxy)? {
        [5, 0, _, IPV4] => 4,
        [5, 0, _, IPV6] => 16,
        [5, 0, _, NAME] => receive::<1>(stream, proxy)?[0].into(),
        [5, code @ 1..=255, ..] => {
            return Err(not_reached(proxy, host, &format!("SOCKS code {code}")));
        }
        _ => return Err(wrong_protocol(proxy)),
    };
    stream.read_exact(&mut vec![0; address_bytes + 2])
}

/// Agrees on a way to log in, and sends the password if the proxy wants it (RFC 1929).
fn log_in_to_socks5(stream: &mut dyn Stream, proxy: &Proxy) -> io::Result<()> {
    const NO_LOGIN: u8 = 0;
    const PASSWORD: u8 = 2;
    match proxy.login {
        Some(_) => send(stream, &[5, 2, NO_LOGIN, PASSWORD])?,
        None => send(stream, &[5, 1, NO_LOGIN])?,
    }
    let (user, password) = match (receive(stream, proxy)?, &proxy.login) {
        ([5, NO_LOGIN], _) => return Ok(()),
        ([5, PASSWORD], Some(login)) => login,
        ([5, _], _) => return Err(wrong_login(proxy)),
        _ => return Err(wrong_protocol(proxy)),
    };
    let request = [vec![1], with_length(user)?, with_length(password)?];
    send(stream, &request.concat())?;
    match receive(stream, proxy)? {
        [_, 0] => Ok(()),
        _ => Err(wrong_login(proxy)),
    }
}

/// Returns a text as SOCKS 5 sends it, after a byte that gives its length.
fn with_length(text: &str) -> io::Result<Vec<u8>> {
    let length = u8::try_from(text.len())
        .map_err(|_| io::Error::other("SOCKS takes no name or password over 255 bytes"))?;
    Ok([&[length], text.as_bytes()].concat())
}

fn send(stream: &mut dyn Stream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

fn receive<const N: usize>(stream: &mut dyn Stream, proxy: &Proxy) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    match stream.read_exact(&mut bytes) {
        Ok(()) => Ok(bytes),
        Err(_) => Err(io::Error::other(format!("{proxy} did not answer"))),
    }
}

fn not_reached(proxy: &Proxy, host: &str, reason: &str) -> io::Error {
    io::Error::other(format!("{proxy} cannot reach {host}: {reason}"))
}

fn wrong_login(proxy: &Proxy) -> io::Error {
    let fault = match proxy.login {
        Some(_) => "refused the user name or password",
        None => "asks for a password",
    };
    lasting(
        format!("{proxy} {fault}"),
        "Put them in the variable, as USER:PASSWORD@HOST:PORT. NTLM and Kerberos are not supported.",
    )
}

fn wrong_protocol(proxy: &Proxy) -> io::Error {
    lasting(
        format!("{proxy} speaks another protocol"),
        "Check the scheme and the port in that variable.",
    )
}
