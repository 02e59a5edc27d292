//! Which addresses are public, and which of the others a config has allowed.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

/// This host, private networks, carrier NAT, loopback, link-local, protocol and benchmark ranges, multicast and reserved.
const NOT_PUBLIC: [([u8; 4], u32); 10] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([224, 0, 0, 0], 3),
];

/// An IPv6 address that only wraps an IPv4 one is judged as that.
pub fn is_public(address: IpAddr) -> bool {
    let wrapped = |high: u16, low: u16| {
        is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
    };
    match address.to_canonical() {
        address @ IpAddr::V4(_) => !NOT_PUBLIC
            .iter()
            .any(|(start, bits)| in_block(address, (*start).into(), *bits)),
        IpAddr::V6(address) => match address.segments() {
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => wrapped(high, low),
            [0x2001, 0, ..] => false,
            [first, ..] => first >> 13 == 1,
        },
    }
}

fn in_block(address: IpAddr, start: IpAddr, bits: u32) -> bool {
    match (address.to_canonical(), start.to_canonical()) {
        (IpAddr::V4(address), IpAddr::V4(start)) => {
            (address.to_bits() ^ start.to_bits()).leading_zeros() >= bits
        }
        (IpAddr::V6(address), IpAddr::V6(start)) => {
            (address.to_bits() ^ start.to_bits()).leading_zeros() >= bits
        }
        _ => false,
    }
}

/// An exception to the rule.
#[derive(Clone, Debug, PartialEq)]
pub enum PrivateAddressRule {
    All,
    Block {
        start: IpAddr,
        bits: u32,
        port: Option<u16>,
    },
    /// Wherever the name leads.
    Host {
        name: String,
        port: Option<u16>,
    },
}

impl FromStr for PrivateAddressRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || {
            format!(
                "{text:?} is not an address, a block such as 10.0.0.0/8 or a host, with or without a :PORT, nor \"all\""
            )
        };
        let has_port = |(head, _): &(&str, &str)| !head.contains(':') || head.contains([']', '/']);
        let (head, port) = match text.rsplit_once(':').filter(has_port) {
            Some((head, port)) => (head, Some(port.parse().map_err(|_| wrong())?)),
            None => (text, None),
        };
        let (host, bits) = head
            .split_once('/')
            .map_or((head, None), |(host, bits)| (host, Some(bits)));
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(start) => {
                let most = if start.to_canonical().is_ipv4() {
                    32
                } else {
                    128
                };
                Ok(Self::Block {
                    start,
                    bits: bits
                        .map_or(Some(most), |bits| bits.parse().ok())
                        .filter(|bits| *bits <= most)
                        .ok_or_else(wrong)?,
                    port,
                })
            }
            Err(_) if text == "all" => Ok(Self::All),
            Err(_) => match url::Host::parse(head) {
                Ok(url::Host::Domain(name)) if !name.contains('*') => Ok(Self::Host { name, port }),
                _ => Err(wrong()),
            },
        }
    }
}

impl PrivateAddressRule {
    /// `host` is the name that was asked for, and `address` one that it leads to.
    pub fn admits(&self, host: &str, address: SocketAddr) -> bool {
        let at = |port: &Option<u16>| port.is_none_or(|port| port == address.port());
        match self {
            Self::All => true,
            Self::Block { start, bits, port } => at(port) && in_block(address.ip(), *start, *bits),
            Self::Host { name, port } => {
                at(port) && name.eq_ignore_ascii_case(host.trim_end_matches('.'))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let private = "0.0.0.0 10.9.9.9 100.127.0.1 127.8.0.1 169.254.7.7 172.31.255.255 192.168.0.1 224.0.0.1 255.255.255.255 \
            :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 2002:c0a8:1:: 2001::1 fc00::1 fd12::1 fe80::1 ff02::1";
        let public = "9.255.255.255 11.0.0.0 100.128.0.0 172.15.0.1 172.32.0.0 203.0.113.7 ::ffff:203.0.113.7 64:ff9b::cb00:7107 2001:db8::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            addresses.split_whitespace().for_each(|address| {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}")
            });
        }
    }

    #[test]
    fn an_exception_admits_what_it_names_and_no_more() {
        let cases = [
            ("10.1.0.0/16", "10.1.2.3:80", "10.2.0.1:80"),
            ("127.0.0.1:81", "[::ffff:127.0.0.1]:81", "127.0.0.1:82"),
            ("[::1]:81", "[::1]:81", "[::2]:81"),
            ("fd00::/8", "[fd12::1]:1", "[fe80::1]:1"),
            ("Wiki.test:81", "10.0.0.1:81", "10.0.0.1:82"),
        ];
        for (rule, inside, outside) in cases {
            let admits = |address: &str| {
                rule.parse::<PrivateAddressRule>()
                    .unwrap()
                    .admits("wiki.test", address.parse().unwrap())
            };
            assert!(admits(inside) && !admits(outside), "{rule}");
        }
        assert!(
            [
                "",
                "10.0.0.0/33",
                "http://a.test",
                "*.test",
                "a.test:x",
                "a.test/8"
            ]
            .iter()
            .all(|rule| rule.parse::<PrivateAddressRule>().is_err())
        );
    }
}
