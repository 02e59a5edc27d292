//! Tells public IP addresses from private ones, and parses the exceptions that a config allows.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use url::Host;

/// The IPv4 blocks that are not public, each as its first address and prefix length: this host,
/// private networks, carrier NAT, loopback, link-local, protocol assignments, benchmarks, multicast
/// and reserved addresses.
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

/// Returns true if the address is on the public internet. An IPv6 address that embeds an IPv4 one
/// is public only if that one is.
pub fn is_public(address: IpAddr) -> bool {
    let embeds_public = |high: u16, low: u16| {
        is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
    };
    match address.to_canonical() {
        address @ IpAddr::V4(_) => !NOT_PUBLIC
            .iter()
            .any(|(start, bits)| in_block(address, (*start).into(), *bits)),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                embeds_public(high, low)
            }
            // Teredo tunnels.
            [0x2001, 0, ..] => false,
            // Global unicast is 2000::/3.
            [first, ..] => first >> 13 == 1,
        },
    }
}

/// Returns true if the first `bits` bits of the two addresses are equal.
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

/// Private addresses that the browser may reach after all. A `port` of `None` means any port.
#[derive(Clone, Debug, PartialEq)]
pub enum PrivateAddressRule {
    All,
    /// One address, or a CIDR block.
    Block {
        start: IpAddr,
        bits: u32,
        port: Option<u16>,
    },
    /// Any address that this name resolves to.
    Host {
        name: String,
        port: Option<u16>,
    },
}

impl FromStr for PrivateAddressRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| {
            format!(
                "{text:?} is not an address, a block such as 10.0.0.0/8 or a host, with or without \
                 a :PORT, nor \"all\""
            )
        })
    }
}

impl PrivateAddressRule {
    fn parse(text: &str) -> Option<Self> {
        if text == "all" {
            return Some(Self::All);
        }
        let (head, port) = match text.rsplit_once(':') {
            // In a bare IPv6 address, the last colon does not start a port.
            Some((head, port)) if !head.contains(':') || head.contains([']', '/']) => {
                (head, Some(port.parse().ok()?))
            }
            _ => (text, None),
        };
        let (address, bits) = match head.split_once('/') {
            Some((address, bits)) => (address, Some(bits)),
            None => (head, None),
        };
        if let Ok(start) = address.trim_matches(['[', ']']).parse::<IpAddr>() {
            let max_bits = if start.to_canonical().is_ipv4() {
                32
            } else {
                128
            };
            let bits = match bits {
                Some(bits) => bits.parse().ok().filter(|bits| *bits <= max_bits)?,
                None => max_bits,
            };
            return Some(Self::Block { start, bits, port });
        }
        match Host::parse(head) {
            Ok(Host::Domain(name)) if !name.contains('*') => Some(Self::Host { name, port }),
            _ => None,
        }
    }

    /// Returns true if the rule allows connecting to `address`, which `host` resolved to.
    pub fn admits(&self, host: &str, address: SocketAddr) -> bool {
        let port_matches = |port: &Option<u16>| port.is_none_or(|port| port == address.port());
        match self {
            Self::All => true,
            Self::Block { start, bits, port } => {
                port_matches(port) && in_block(address.ip(), *start, *bits)
            }
            Self::Host { name, port } => {
                port_matches(port) && name.eq_ignore_ascii_case(host.trim_end_matches('.'))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let private = "0.0.0.0 10.9.9.9 100.127.0.1 127.8.0.1 169.254.7.7 172.31.255.255 \
            192.168.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 \
            64:ff9b::7f00:1 2002:c0a8:1:: 2001::1 fc00::1 fd12::1 fe80::1 ff02::1";
        let public = "9.255.255.255 11.0.0.0 100.128.0.0 172.15.0.1 172.32.0.0 203.0.113.7 \
            ::ffff:203.0.113.7 64:ff9b::cb00:7107 2001:db8::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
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
