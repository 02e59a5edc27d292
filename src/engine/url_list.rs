//! The arguments of `--urls`, and the list of URLs that it names.

use std::path::PathBuf;

use crate::error::{Error, Result, shorten};
use crate::page::Address;

const DEFAULT_JOBS: u16 = 4;
const DEFAULT_PER_HOST: u16 = 4;

#[derive(Debug, clap::Args)]
pub struct UrlList {
    /// A file of URLs, one a line; - is stdin. Each gets a result on a line of its own, with its
    /// `index`. With no FILE after it, --urls means --link-urls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["address", "url"])]
    pub urls: Option<PathBuf>,
    /// How many pages are open at once [default: 4]
    #[arg(long, value_name = "N", requires = "urls", value_parser = clap::value_parser!(u16).range(1..=64))]
    jobs: Option<u16>,
    /// How many of them may be on one host [default: 4]
    #[arg(long, value_name = "N", requires = "urls", value_parser = clap::value_parser!(u16).range(1..))]
    per_host: Option<u16>,
    /// The URLs as written, once the front end has read them.
    #[arg(skip)]
    pub entries: Vec<String>,
}

impl UrlList {
    /// Takes the URLs from the text of a list. `source` names the list in an error.
    pub fn read_list(&mut self, text: &str, source: &str) -> Result<()> {
        self.entries = text.lines().filter_map(url_in).map(Into::into).collect();
        if self.entries.is_empty() {
            return Err(Error::invalid(format!("{source} has no URLs")));
        }
        Ok(())
    }

    pub(super) fn jobs(&self) -> usize {
        self.jobs.unwrap_or(DEFAULT_JOBS).into()
    }

    pub(super) fn per_host(&self) -> usize {
        self.per_host.unwrap_or(DEFAULT_PER_HOST).into()
    }
}

/// Returns a line's URL, without a comment or the quotes that `jq` and spreadsheets put around it.
fn url_in(line: &str) -> Option<&str> {
    let url = without_comment(line).trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let unquoted = url.strip_prefix('"').and_then(|url| url.strip_suffix('"'));
    let url = unquoted.unwrap_or(url);
    // A spreadsheet writes an empty row as separators alone.
    if url.trim_matches([',', ';']).is_empty() {
        return None;
    }
    Some(url)
}

/// A `#` starts a comment only at the start of a word, since a URL may have a fragment.
fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices('#') {
        let before = &line[..at];
        if before.is_empty() || before.ends_with(char::is_whitespace) {
            return before;
        }
    }
    line
}

/// Parses an entry of the list. One with a tab is refused, because the URL parser drops tabs and
/// would join a row's columns into another URL.
pub fn parse_entry(entry: &str) -> Result<Address> {
    if entry.contains('\t') {
        let entry = shorten(entry, 200);
        let message = format!("{entry:?} has a tab in it, so it is more than a URL");
        return Err(Error::invalid(message).hint("Give one column, as `cut -f1` does."));
    }
    entry.parse().map_err(Error::invalid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_may_have_comments_blanks_and_quotes() {
        let text = "# shops\n\n a.test/#top \n\"b.test\"\n  # none\nc.test\t# the third\n,,";
        assert_eq!(
            text.lines().filter_map(url_in).collect::<Vec<_>>(),
            ["a.test/#top", "b.test", "c.test"]
        );
    }
}
