//! The times that `set clock` takes.

use std::str::FromStr;

use chrono::{DateTime, NaiveDateTime};

#[derive(Clone, Debug, PartialEq)]
pub enum ClockTime {
    /// The real time.
    Now,
    /// A time with a zone, in milliseconds since 1970.
    Absolute(i64),
    /// A time in the page's own zone, in the form of ISO 8601 that JavaScript reads.
    Local(String),
}

impl FromStr for ClockTime {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut text = text.trim().to_uppercase().replacen(' ', "T", 1);
        if text == "NOW" {
            return Ok(Self::Now);
        }
        if !text.contains('T') {
            text += "T00:00";
        }
        // The parser would read the year of 31-04-09 as 31, and JavaScript takes no year past 9999.
        if text.find('-') == Some(4) {
            for format in ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"] {
                if let Ok(time) = DateTime::parse_from_str(&text, &format!("{format}%#z")) {
                    return Ok(Self::Absolute(time.timestamp_millis()));
                }
                if let Ok(time) = NaiveDateTime::parse_from_str(&text, format) {
                    let local = time.format("%Y-%m-%dT%H:%M:%S%.3f");
                    return Ok(Self::Local(local.to_string()));
                }
            }
        }
        Err("expected a time such as 2031-04-09T10:00:00Z, 2031-04-09T10:00 or 2031-04-09, or now")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_local_unless_it_has_a_zone() {
        let local = |text: &str| Ok(ClockTime::Local(text.into()));
        for (text, time) in [
            ("1970-01-01T00:00:01.5Z", Ok(ClockTime::Absolute(1500))),
            ("1970-01-01T01:01+01:00", Ok(ClockTime::Absolute(60_000))),
            ("2031-04-09 10:00", local("2031-04-09T10:00:00.000")),
            ("2031-04-09", local("2031-04-09T00:00:00.000")),
        ] {
            assert_eq!(text.parse(), time, "{text}");
        }
        for text in ["", "tomorrow", "2031-02-30", "31-04-09", "04/09/2031"] {
            assert!(text.parse::<ClockTime>().is_err(), "{text}");
        }
    }
}
