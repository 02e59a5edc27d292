//! Reads the list of URLs that `--urls` names.

use super::url_column::{self, Cell};
use crate::error::{Error, Result, shorten};
use crate::page::Address;

/// One URL of a list.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The URL as written.
    pub input: String,
    /// Why it cannot be opened, if the list already shows that.
    problem: Option<String>,
}

impl Entry {
    pub fn of(input: String) -> Self {
        Self {
            input,
            problem: None,
        }
    }

    /// Parses the URL. One with a tab is refused, because the URL parser drops tabs and would join
    /// a row's columns into another URL.
    pub fn address(&self) -> Result<Address> {
        if let Some(problem) = &self.problem {
            return Err(Error::invalid(problem).hint("Correct that row of the list."));
        }
        if self.input.contains('\t') {
            let entry = shorten(&self.input, 200);
            let message = format!("{entry:?} has a tab in it, so it is more than a URL");
            return Err(Error::invalid(message).hint("Give every line the same columns."));
        }
        self.input.parse().map_err(Error::invalid)
    }
}

/// Returns the URLs in the text of a list. `source` names the list in an error.
pub fn read_list(text: &str, source: &str) -> Result<Vec<Entry>> {
    let entries = read_entries(text, source).map_err(|error| error.context(source))?;
    if entries.is_empty() {
        return Err(Error::invalid(format!("{source} has no URLs")));
    }
    Ok(entries)
}

/// Reads a list, which is either a table or one URL a line.
fn read_entries(text: &str, source: &str) -> Result<Vec<Entry>> {
    if let Some(cells) = url_column::read(text)? {
        let entry = |Cell { text, problem }| Entry {
            input: text,
            problem,
        };
        return Ok(cells.into_iter().map(entry).collect());
    }
    let is_csv = source.to_lowercase().ends_with(".csv");
    let mut lines: Vec<_> = text.lines().filter(|line| url_in(line).is_some()).collect();
    let urls = lines.iter().copied().filter_map(url_in);
    match url_column::header_length(urls, is_csv) {
        0 => {
            let bare: Vec<_> = lines.iter().map(|line| without_comment(line)).collect();
            url_column::check_not_rows(&bare, is_csv)?;
        }
        length => drop(lines.drain(..length)),
    }
    let entry = |url: &str| Entry::of(url.into());
    Ok(lines.into_iter().filter_map(url_in).map(entry).collect())
}

/// Returns a line's URL, without a comment or the quotes that `jq` and spreadsheets put around it.
fn url_in(line: &str) -> Option<&str> {
    let url = without_comment(line).trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let unquoted = url.strip_prefix('"').and_then(|url| url.strip_suffix('"'));
    let url = unquoted.unwrap_or(url);
    // A spreadsheet writes an empty row as separators alone, and a list copied from a chat may have
    // a Markdown fence around it.
    if url.trim_matches([',', ';']).is_empty() || url.starts_with("```") {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the URLs of a list. One that cannot be opened has a `!` in front.
    fn urls(text: &str, source: &str) -> Vec<String> {
        let spell = |entry: &Entry| match entry.address() {
            Ok(_) => entry.input.clone(),
            Err(_) => format!("!{}", entry.input),
        };
        let entries = read_entries(text, source).unwrap();
        entries.iter().map(spell).collect()
    }

    #[test]
    fn a_list_may_have_comments_blanks_and_quotes() {
        let text =
            "```text\n# shops\n\n a.test/#top \n\"b.test\"\n  # none\nc.test\t# the third\n,,";
        assert_eq!(urls(text, "stdin"), ["a.test/#top", "b.test", "c.test"]);
    }

    #[test]
    fn a_table_gives_its_column_of_urls() {
        for text in [
            "Name;URL\n\"Kettle; blue\";http://a.test/?p=1,2\n;\nMug;http://b.test\n",
            "Prices,,\n,,\nId,Address,Price\n1,\"http://a.test/?p=1,2\",5\n2, http://b.test ,6\n3,,7",
            "sep=;\nSeite;Preis\nhttp://a.test/?p=1,2;1,5\nhttp://b.test;2,5",
            "Name,URL\nKettle,http://a.test/?p=1,2\n\"Two\nlines\",http://b.test",
            "Image,URL\nhttp://c.test/1.png,\"http://a.test/?p=1,2\"\nhttp://c.test/2,http://b.test",
            "http://a.test/?p=1,2\t5\nhttp://b.test\t6",
            "1;http://a.test/?p=1,2\n2;http://b.test",
            "\"http://a.test/?p=1,2\",Kettle\nhttp://b.test,Red mug",
            "http://a.test/?p=1,2;;\nhttp://b.test;;",
            "Pages to read\n\nURL\nhttp://a.test/?p=1,2\nhttp://b.test",
            "http://a.test/?p=1,2\nhttp://b.test",
        ] {
            let expected = ["http://a.test/?p=1,2", "http://b.test"];
            assert_eq!(urls(text, "list.csv"), expected, "{text}");
        }
        assert!(urls("URL\n", "stdin").is_empty());
        assert_eq!(urls("1,a.test\n2,b.test", "stdin"), ["a.test", "b.test"]);
        assert_eq!(urls("a.test,1\nb.test,2", "stdin"), ["a.test", "b.test"]);
    }

    #[test]
    fn a_url_with_commas_stays_whole() {
        for text in [
            "http://a.test/@1.5,2.5,3z\nhttp://a.test/@4.5,5.5,6z",
            "http://a.test/x;jsessionid=1",
            "http://a.test/?q=Paris, France\nhttp://b.test/",
            "wiki\nhttp://a.test/?files=a.js,b.js",
        ] {
            assert_eq!(urls(text, "urls.txt"), Vec::from_iter(text.lines()));
        }
    }

    #[test]
    fn a_row_without_a_url_fails_alone() {
        let text = "URL,Name\nn/a,Cup\nhttp://a.test/?p=1,2,Kettle\nhttp://b.test,Mug\nTotal,3";
        assert_eq!(
            urls(text, "list.csv"),
            ["!n/a", "!http://a.test/?p=1", "http://b.test", "!Total"]
        );
    }

    #[test]
    fn an_ambiguous_list_is_refused_with_the_cause() {
        for (text, source, cause) in [
            ("http://a.test/1,Blue kettle", "stdin", "one URL or a row"),
            ("http://a.test/1,5\nhttp://a.test/2,6", "a.csv", "or a row"),
            (
                "Old,New\nhttp://a.test,http://b.test",
                "stdin",
                "\"Old\", \"New\"",
            ),
            (
                "URL,Name\nhttp://a.test,\"Mug\nhttp://b.test,Cup",
                "stdin",
                "line 2",
            ),
            ("Name,Price\nKettle,5\nMug,6", "a.csv", "no column"),
        ] {
            let error = read_entries(text, source).unwrap_err();
            assert!(error.message.contains(cause), "{text}: {error}");
        }
    }
}
