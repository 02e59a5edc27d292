//! The conditions by which `requests` chooses from the log.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::Glob;
use super::exchange::Exchange;
use crate::error::unknown;

/// The protocol's resource types, in lower case.
const RESOURCE_TYPES: &str = "document stylesheet image media font script texttrack xhr fetch \
    prefetch eventsource websocket manifest signedexchange ping cspviolationreport preflight fedcm \
    other";

/// A request has to meet each condition that is given, with any one of its values.
#[derive(Debug, clap::Args)]
pub struct RequestFilter {
    pub glob: Option<Glob>,
    /// Only these statuses, such as 404, 4xx or 400-599, or `failed` for any error
    #[arg(long, value_name = "S", value_delimiter = ',')]
    status: Vec<StatusFilter>,
    /// Only these methods, such as POST,PUT
    #[arg(long, value_name = "M", value_delimiter = ',')]
    method: Vec<String>,
    /// Only these types, such as fetch,xhr or websocket
    #[arg(long = "type", value_name = "T", value_delimiter = ',', value_parser = resource_type)]
    resource_type: Vec<String>,
}

impl RequestFilter {
    pub fn matches(&self, exchange: &Exchange) -> bool {
        let has_method = |method: &String| method.trim().eq_ignore_ascii_case(exchange.method());
        let has_status = |status: &StatusFilter| status.matches(exchange);
        let has_url = |glob: &Glob| glob.matches(exchange.url());
        self.glob.as_ref().is_none_or(has_url)
            && (self.status.is_empty() || self.status.iter().any(has_status))
            && (self.method.is_empty() || self.method.iter().any(has_method))
            && (self.resource_type.is_empty() || self.resource_type.contains(&exchange.kind))
    }
}

fn resource_type(text: &str) -> Result<String, String> {
    let name = text.trim().to_lowercase();
    if RESOURCE_TYPES.split(' ').any(|known| known == name) {
        return Ok(name);
    }
    let error = unknown("type", text, RESOURCE_TYPES.split(' '));
    Err(format!(
        "{}; the types are: {RESOURCE_TYPES}",
        error.message
    ))
}

#[derive(Clone, Debug, PartialEq)]
enum StatusFilter {
    Range(RangeInclusive<u64>),
    /// The status is 400 or above, or the request has an error.
    Failed,
}

impl StatusFilter {
    fn matches(&self, exchange: &Exchange) -> bool {
        let status = exchange.status();
        match self {
            Self::Range(range) => status.is_some_and(|status| range.contains(&status)),
            Self::Failed => exchange.error.is_some() || status.is_some_and(|status| status >= 400),
        }
    }
}

impl FromStr for StatusFilter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        if text == "failed" {
            return Ok(Self::Failed);
        }
        let (first, last) = text.split_once('-').unwrap_or((&text, &text));
        let status = |text: &str, wildcard: &str| {
            let digits = text.trim_end_matches('x');
            let status = digits.to_owned() + &wildcard.repeat(text.len() - digits.len());
            status.parse().ok().filter(|it| (100..=999).contains(it))
        };
        match (status(first, "0"), status(last, "9")) {
            (Some(first), Some(last)) if first <= last => Ok(Self::Range(first..=last)),
            _ => Err("expected a status such as 404, 4xx or 400-599, or failed"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_a_number_a_class_or_a_range() {
        for (text, range) in [
            ("404", 404..=404),
            ("4XX", 400..=499),
            ("302-5xx", 302..=599),
        ] {
            assert_eq!(text.parse(), Ok(StatusFilter::Range(range)));
        }
        for text in ["", "4", "xxx", "4x4", "500-400", "4040", "ok"] {
            assert!(text.parse::<StatusFilter>().is_err(), "{text}");
        }
    }
}
