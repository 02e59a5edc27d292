//! URL patterns in Playwright's glob syntax, compiled to regular expressions.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use url::Host;

/// The flag that lets `.` match any character. JavaScript has no such inline syntax.
const DOT_ALL: &str = "(?s)";

/// Matches the scheme and host of any URL.
const ANY_ORIGIN: &str = "[a-z]+://[^/]*";

/// How the URLs of pages and requests begin.
const URL_STARTS: [&str; 5] = ["http://", "https://", "ws://", "wss://", "file://"];

/// The schemes that have no `//` after them.
const OPAQUE_SCHEMES: [&str; 3] = ["about:", "blob:", "data:"];

/// A URL pattern.
///
/// `**` matches any text, `*` any text without a slash, and `{a,b}` either alternative. A backslash
/// escapes the next character. Everything else is literal, including `?`, and also matches its
/// percent-encoded or Punycode form.
///
/// A pattern with a wildcard or a scheme must match the whole URL. Any other pattern may match
/// anywhere in it.
#[derive(Clone, Debug)]
pub struct Glob {
    source: String,
    regex: Regex,
}

impl Glob {
    pub fn matches(&self, url: &str) -> bool {
        if self.regex.is_match(url) {
            return true;
        }
        // The browser adds a slash to a bare origin, so an exact URL may leave out the last one.
        self.is_exact_url()
            && url
                .strip_suffix('/')
                .is_some_and(|url| self.regex.is_match(url))
    }

    /// Returns the source of a JavaScript regular expression that matches the same URLs.
    pub fn to_javascript(&self) -> String {
        let source = self.regex.as_str().trim_start_matches(DOT_ALL);
        match source.strip_suffix('$') {
            Some(exact) if self.is_exact_url() => format!("{exact}/?$"),
            _ => source.into(),
        }
    }

    /// Says why the pattern matches none of `urls`, if it can match no site's URL at all, or if a
    /// wider pattern matches one of them.
    pub fn explain_mismatch<'a>(&self, urls: impl IntoIterator<Item = &'a str>) -> Option<String> {
        const RULE: &str = "a pattern has to match the whole URL, and `*` stops at a slash";
        let source = &self.source;
        if !source.contains('*') {
            return None;
        }
        let wider = self.widened();
        if !self.can_match_a_url() {
            return Some(format!("{source} can match no URL: {RULE}. Use {wider}"));
        }
        let wider_glob: Self = wider.parse().ok()?;
        let near = urls.into_iter().any(|url| wider_glob.matches(url));
        near.then(|| format!("{source} does not match, since {RULE}. {wider} does"))
    }

    /// Returns false for a pattern with a wildcard that no URL's scheme can begin.
    fn can_match_a_url(&self) -> bool {
        let source = self.source.as_str();
        let has_own_scheme = source
            .split_once("://")
            .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_lowercase() || c == '-'));
        source.starts_with('/')
            || has_own_scheme
            || OPAQUE_SCHEMES
                .iter()
                .any(|scheme| source.starts_with(scheme))
            || URL_STARTS.iter().any(|start| can_begin_with(source, start))
    }

    /// Returns the pattern with `**` for each `*`, and with any text allowed around it.
    fn widened(&self) -> String {
        let mut wider = String::from(if self.can_match_a_url() { "" } else { "**" });
        let mut chars = self.source.chars().chain(['*']);
        while let Some(c) = chars.next() {
            match c {
                '*' if wider.ends_with("**") => {}
                '*' => wider += "**",
                '\\' => wider.extend([c].into_iter().chain(chars.next())),
                _ => wider.push(c),
            }
        }
        wider
    }

    /// Returns true if the pattern has a scheme and no wildcard.
    fn is_exact_url(&self) -> bool {
        !self.source.contains('*') && self.source.contains("://")
    }
}

impl FromStr for Glob {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let mut pattern = String::new();
        let mut open_braces = 0;
        let mut has_wildcard = false;
        let mut chars = source.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '*' => {
                    has_wildcard = true;
                    let is_double = chars.next_if_eq(&'*').is_some();
                    pattern += if is_double { ".*" } else { "[^/]*" };
                }
                '{' => {
                    open_braces += 1;
                    pattern += "(?:";
                }
                '}' if open_braces > 0 => {
                    open_braces -= 1;
                    pattern += ")";
                }
                ',' if open_braces > 0 => pattern += "|",
                '\\' => pattern += &char_regex(chars.next().unwrap_or('\\')),
                _ if is_word_char(c) => {
                    let mut word = String::from(c);
                    while let Some(next) = chars.next_if(|next| is_word_char(*next)) {
                        word.push(next);
                    }
                    pattern += &word_regex(&word);
                }
                _ => pattern += &char_regex(c),
            }
        }
        if open_braces > 0 {
            return Err("a { is never closed".into());
        }
        if has_wildcard || source.contains("://") {
            // A pattern that is only a path, such as `/api/*`, matches on any site.
            let origin = if source.starts_with('/') {
                ANY_ORIGIN
            } else {
                ""
            };
            pattern = format!("{DOT_ALL}^{origin}{pattern}$");
        }
        let regex =
            Regex::new(&pattern).map_err(|_| "the pattern is too long or too deeply nested")?;
        Ok(Self {
            source: source.into(),
            regex,
        })
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

/// Returns true if some text that a pattern matches begins with `start`, which is ASCII. A pattern
/// is taken to do so from its first alternative or escape on.
fn can_begin_with(pattern: &str, start: &str) -> bool {
    if start.is_empty() || pattern.starts_with("**") || pattern.starts_with(['{', '\\']) {
        return true;
    }
    let (first, rest) = start.split_at(1);
    if let Some(after_star) = pattern.strip_prefix('*') {
        return can_begin_with(after_star, start)
            || (first != "/" && can_begin_with(pattern, rest));
    }
    pattern
        .strip_prefix(first)
        .is_some_and(|pattern| can_begin_with(pattern, rest))
}

/// Returns a regular expression for a literal character. If the browser percent-encodes the
/// character in some part of a URL, the encoded form matches too.
fn char_regex(c: char) -> String {
    let text = c.to_string();
    let literal = regex::escape(&text);
    if c.is_ascii_graphic() && !"\"'<>^`{|}".contains(c) {
        return literal;
    }
    let encoded: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
    format!("(?:{literal}|{encoded}|{})", encoded.to_lowercase())
}

/// Returns a regular expression for a literal word. A word that is not ASCII may be part of a host
/// name, where the browser writes it in Punycode, so that form matches too.
fn word_regex(word: &str) -> String {
    let literal: String = word.chars().map(char_regex).collect();
    if !word.is_ascii()
        && let Ok(host) = Host::parse(word)
    {
        return format!("(?:{literal}|{})", regex::escape(&host.to_string()));
    }
    literal
}

/// Returns true if a character can be in a host name, between its dots.
fn is_word_char(c: char) -> bool {
    !c.is_ascii() || c.is_ascii_alphanumeric() || c == '-'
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
    fn a_mismatch_is_explained_with_a_pattern_that_works() {
        let explain = |pattern: &str| {
            let glob: Glob = pattern.parse().unwrap();
            glob.explain_mismatch(["https://shop.test/api/v1/items?page=2"])
        };
        for (pattern, ending) in [
            ("*move*", "Use **move**"),
            ("*.png", "Use **.png**"),
            ("*/api/**", "Use **/api/**"),
            ("shop.test/*", "Use **shop.test/**"),
            ("**/api/*", "**/api/** does"),
            ("**/items", "**/items** does"),
            ("/api/*", "/api/** does"),
        ] {
            let reason = explain(pattern).unwrap();
            assert!(reason.ends_with(ending), "{reason}");
        }
        for pattern in [
            "move",
            "**/cart/*",
            "*://a.test/*",
            "{http,https}://a/*",
            "data:*",
        ] {
            assert_eq!(explain(pattern), None, "{pattern}");
        }
    }

    #[test]
    fn a_character_also_matches_its_encoded_form() {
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
        fn a_pattern_is_refused_only_for_an_unclosed_brace(pattern in r"[*{},\\/a?.\[(é]{0,12}") {
            let unescaped = Regex::new(r"\\.").unwrap().replace_all(&pattern, "");
            let open_braces = unescaped.chars().fold(0_usize, |open, c| match c {
                '{' => open + 1,
                '}' => open.saturating_sub(1),
                _ => open,
            });
            let expected = match open_braces {
                0 => Ok(pattern.clone()),
                _ => Err("a { is never closed".to_owned()),
            };
            assert_eq!(pattern.parse::<Glob>().map(|glob| glob.to_string()), expected);
        }

        fn only_a_double_star_matches_a_slash(text in r"[a/.?é]{0,8}") {
            let url = format!("https://a/{text}.js");
            let matches = |pattern: &str| pattern.parse::<Glob>().unwrap().matches(&url);
            assert!(matches("https://a/**.js"));
            assert_eq!(matches("https://a/*.js"), !text.contains('/'));
        }

        fn an_escaped_url_matches_itself_alone(path in r"\PC{0,20}") {
            let escaped: String = path.chars().flat_map(|next| ['\\', next]).collect();
            let glob: Glob = format!("https://a/{escaped}").parse().unwrap();
            assert!(glob.matches(&format!("https://a/{path}")));
            assert!(!glob.matches(&format!("https://a/{path}x")));
        }
    }
}
