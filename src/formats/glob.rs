//! URL patterns, as Playwright reads them.

use std::fmt;
use std::str::FromStr;

use regex::Regex;

/// `**` is any text, `*` any text without a slash, and `{a,b}` either. The rest is literal, `?` included.
/// A pattern with no wildcard and no scheme matches anywhere in the URL. A character also matches as a URL spells it.
#[derive(Clone, Debug)]
pub struct Glob {
    source: String,
    regex: Regex,
}

impl Glob {
    /// The source of a JavaScript regular expression that matches the same URLs.
    pub fn to_javascript(&self) -> String {
        let source = self.regex.as_str().trim_start_matches("(?s)");
        source
            .strip_suffix('$')
            .filter(|_| self.is_whole_url())
            .map_or(source.into(), |exact| format!("{exact}/?$"))
    }

    fn is_whole_url(&self) -> bool {
        !self.source.contains('*') && self.source.contains("://")
    }

    pub fn matches(&self, url: &str) -> bool {
        // The browser writes a bare origin with a slash.
        self.regex.is_match(url)
            || url
                .strip_suffix('/')
                .is_some_and(|bare| self.is_whole_url() && self.regex.is_match(bare))
    }
}

/// A character as it is, or percent-encoded if the browser does that to it in some part of a URL.
fn literal(character: char) -> String {
    let text = character.to_string();
    if character.is_ascii_graphic() && !"\"'<>^`{|}".contains(character) {
        return regex::escape(&text);
    }
    let encoded: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
    format!(
        "(?:{}|{encoded}|{})",
        regex::escape(&text),
        encoded.to_lowercase()
    )
}

/// A word that may be a part of a host's name, where the browser writes it in Punycode.
fn label(word: &str) -> String {
    let spelt: String = word.chars().map(literal).collect();
    match (!word.is_ascii()).then(|| url::Host::parse(word)) {
        Some(Ok(host)) => format!("(?:{spelt}|{})", regex::escape(&host.to_string())),
        _ => spelt,
    }
}

fn is_in_label(character: &char) -> bool {
    !character.is_ascii() || character.is_ascii_alphanumeric() || *character == '-'
}

impl FromStr for Glob {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let (mut pattern, mut depth, mut wild) = (String::new(), 0, false);
        let mut rest = source.chars().peekable();
        while let Some(next) = rest.next() {
            wild |= next == '*';
            match next {
                '*' if rest.next_if_eq(&'*').is_some() => pattern.push_str(".*"),
                '*' => pattern.push_str("[^/]*"),
                '{' => (pattern, depth) = (pattern + "(?:", depth + 1),
                '}' if depth > 0 => (pattern, depth) = (pattern + ")", depth - 1),
                ',' if depth > 0 => pattern.push('|'),
                '\\' => pattern.push_str(&literal(rest.next().unwrap_or('\\'))),
                first if is_in_label(&first) => {
                    let word: String = [first]
                        .into_iter()
                        .chain(std::iter::from_fn(|| rest.next_if(is_in_label)))
                        .collect();
                    pattern.push_str(&label(&word));
                }
                other => pattern.push_str(&literal(other)),
            }
        }
        if depth > 0 {
            return Err("a { is never closed".into());
        }
        // A path alone, such as /api/*, is on any site.
        let site = if source.starts_with('/') {
            "[a-z]+://[^/]*"
        } else {
            ""
        };
        let pattern = if wild || source.contains("://") {
            format!("(?s)^{site}{pattern}$")
        } else {
            pattern
        };
        Ok(Self {
            source: source.into(),
            regex: Regex::new(&pattern)
                .map_err(|_| "the pattern is too long or too deeply nested")?,
        })
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_follow_playwright() {
        let url = "https://shop.test/api/v1/items?page=2";
        let cases = [
            ("**/api/**", true),
            ("**/api/*", false),
            ("**/items?page=*", true),
            ("**/items", false),
            ("**/{v1,v2}/*", true),
            ("/api/**", true),
            ("/v1/**", false),
            ("/v1/items", true),
            ("https://shop.test/api", false),
        ];
        for (pattern, matches) in cases {
            assert_eq!(
                pattern.parse::<Glob>().unwrap().matches(url),
                matches,
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_character_matches_as_a_url_spells_it() {
        let cases = [
            ("**/api/é*", "https://a.test/api/%C3%A9t%C3%A9"),
            ("/my é?q='", "https://a.test/my%20%c3%a9?q=%27"),
            ("https://bücher.test", "https://xn--bcher-kva.test/"),
            ("**/%C3%A9", "https://a.test/%C3%A9"),
        ];
        for (pattern, url) in cases {
            assert!(pattern.parse::<Glob>().unwrap().matches(url), "{pattern}");
        }
    }

    crate::property! {
        fn any_pattern_parses_or_is_refused(pattern in r"[*{},\\/a?.\[(é]{0,12}") {
            let _ = pattern.parse::<Glob>().map(|glob| glob.matches("https://a/"));
        }

        fn an_escaped_url_matches_itself_alone(path in r"\PC{0,20}") {
            let escaped: String = path.chars().flat_map(|next| ['\\', next]).collect();
            let glob: Glob = format!("https://a/{escaped}").parse().unwrap();
            assert!(glob.matches(&format!("https://a/{path}")) && !glob.matches(&format!("https://a/{path}x")));
        }
    }
}
