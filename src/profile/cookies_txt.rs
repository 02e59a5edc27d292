//! Parses Netscape's `cookies.txt`, which curl, wget and browser extensions write.

use std::net::IpAddr;

use super::cookie::Cookie;
use crate::error::{Error, Result};

/// The prefix that marks an `HttpOnly` cookie. To older programs, the line looks like a comment.
const HTTP_ONLY_PREFIX: &str = "#HttpOnly_";

/// Returns the cookies in a file. Errors name the line but never quote it.
pub(super) fn parse(text: &str) -> Result<Vec<Cookie>> {
    let mut cookies = Vec::new();
    for (index, line) in text.lines().map(str::trim_start).enumerate() {
        let http_only = line.starts_with(HTTP_ONLY_PREFIX);
        if line.is_empty() || (line.starts_with('#') && !http_only) {
            continue;
        }
        let cookie = parse_line(line.strip_prefix(HTTP_ONLY_PREFIX).unwrap_or(line))
            .map_err(|reason| Error::invalid(format!("line {} {reason}", index + 1)))?;
        cookies.push(Cookie {
            http_only,
            ..cookie
        });
    }
    // Without the usual heading, an empty file is more likely a mistake than an empty store.
    if cookies.is_empty() && !text.contains("HTTP Cookie File") {
        return Err(Error::invalid("it has no cookies"));
    }
    Ok(cookies)
}

/// Parses one cookie. An error is the end of a sentence that starts with the line's number.
fn parse_line(line: &str) -> Result<Cookie, &'static str> {
    // Fields are separated by tabs, but pasting a file often turns those into spaces.
    let fields: Vec<_> = if line.contains('\t') {
        line.trim_end().split('\t').map(str::trim).collect()
    } else {
        line.split_whitespace().collect()
    };
    let [domain, subdomains, path, secure, expires, name, value @ ..] = &fields[..] else {
        return Err("does not have the seven fields of a cookie");
    };
    if value.len() > 1 && line.contains('\t') {
        return Err("has more than the seven fields of a cookie");
    }
    let host = domain.trim_start_matches('.');
    let domain = if parse_flag(subdomains)? && host.parse::<IpAddr>().is_err() {
        format!(".{host}")
    } else {
        host.into()
    };
    let mut cookie = Cookie::new(name, &value.join(" "), &domain);
    cookie.path = (*path).into();
    cookie.secure = parse_flag(secure)?;
    // A cookie without an expiry has 0 here, or nothing.
    if !expires.is_empty() {
        match expires.parse::<f64>() {
            Ok(seconds) if seconds <= 0.0 => {}
            Ok(seconds) if seconds.is_finite() => cookie.expires = seconds,
            _ => return Err("has no expiry time, in seconds, in field 5"),
        }
    }
    Ok(cookie)
}

fn parse_flag(text: &str) -> Result<bool, &'static str> {
    text.to_lowercase()
        .parse()
        .map_err(|_| "has something other than TRUE or FALSE in field 2 or 4")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_attribute_is_kept() {
        let text = "# Netscape HTTP Cookie File\n\n\
            #HttpOnly_a.test\tTRUE\t/in\tTRUE\t4000000000\tsid\tx y\n\
            b.test FALSE / false 0 empty\n";
        let first = Cookie {
            path: "/in".into(),
            secure: true,
            http_only: true,
            expires: 4e9,
            ..Cookie::new("sid", "x y", ".a.test")
        };
        assert_eq!(
            parse(text).unwrap(),
            [first, Cookie::new("empty", "", "b.test")]
        );
    }

    #[test]
    fn a_wrong_line_is_refused_without_quoting_it() {
        let cases = [
            ("sid=private", "does not have the seven fields of a cookie"),
            (
                "a.test\tTRUE\t/\tTRUE\t0\tsid\tprivate\tLax",
                "has more than the seven fields of a cookie",
            ),
            (
                "a.test\tTRUE\t/\tTRUE\tNaN\tsid\tprivate",
                "has no expiry time, in seconds, in field 5",
            ),
            (
                "a.test\tTRUE\t/\tTRUE\tinf\tsid\tprivate",
                "has no expiry time, in seconds, in field 5",
            ),
        ];
        for (line, reason) in cases {
            let error = parse(&format!("# a\n{line}")).unwrap_err();
            assert_eq!(error.message, format!("line 2 {reason}"));
        }
    }
}
