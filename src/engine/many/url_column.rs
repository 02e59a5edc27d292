//! Finds the column of URLs in a list that was saved from a spreadsheet.
//!
//! A URL may itself hold commas and semicolons, so a separator alone does not make a list a table.
//! That takes a sign which no URL gives: a header row, a tab, a quoted cell, a cell before the URL,
//! or a separator right after a host's name or at the end of every line.

use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Error, Result, shorten};

/// The separators that are tried. Commas come last, since other cells are likeliest to hold them.
const SEPARATORS: [char; 4] = ['\t', ';', '|', ','];

/// The words that mark a header as that of the URLs, the surest first.
const HEADER_WORDS: [&str; 8] = [
    "url", "uri", "link", "href", "website", "address", "domain", "page",
];

/// A cell of the column of URLs.
pub struct Cell {
    pub text: String,
    /// Why it is not to be opened.
    pub problem: Option<String>,
}

struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn filled_count(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Returns the number of its cells, without the empty ones at its end.
    fn width(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }

    fn has_url(&self) -> bool {
        self.cells.iter().any(|cell| looks_like_url(cell))
    }
}

/// A list, as it reads with one separator.
struct Table {
    separator: char,
    header: Option<Row>,
    rows: Vec<Row>,
}

/// Returns the cells of the column of URLs that are not empty, or `None` if the text is no table.
pub fn read(text: &str) -> Result<Option<Vec<Cell>>> {
    for separator in SEPARATORS {
        if !text.contains(separator) {
            continue;
        }
        let table = Table::parse(text, separator)?;
        if table.is_evident(text) {
            table.check_quotes(text)?;
            let column = table.url_column()?;
            let cells = table.rows.iter().map(|row| table.url_in(row, column));
            return Ok(Some(cells.filter(|cell| !cell.text.is_empty()).collect()));
        }
    }
    Ok(None)
}

impl Table {
    /// The header is the fullest of the rows before the first URL. Any above it are titles.
    fn parse(text: &str, separator: char) -> Result<Self> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator as u8)
            .has_headers(false)
            .flexible(true)
            .comment(Some(b'#'))
            .from_reader(text.as_bytes());
        let mut rows = Vec::new();
        for record in reader.records() {
            let record = record.map_err(|cause| Error::invalid(cause.to_string()))?;
            let row = Row {
                line: record.position().map_or(0, csv::Position::line),
                cells: record.iter().map(unquote).collect(),
            };
            if row.filled_count() > 0 {
                rows.push(row);
            }
        }
        let first_url = rows.iter().position(Row::has_url).unwrap_or(0);
        let rank = |index: &usize| {
            let row = &rows[*index];
            let is_named = row.cells.iter().any(|cell| header_rank(cell).is_some());
            (is_named && row.filled_count() > 1, row.filled_count())
        };
        // Of equal rows this takes the first, because the others may be data without a URL.
        let header = (0..first_url).rev().max_by_key(rank);
        let header = header.and_then(|index| rows.drain(..=index).next_back());
        Ok(Self {
            separator,
            header,
            rows,
        })
    }

    /// Returns true if the text cannot be a plain list whose URLs hold the separator.
    fn is_evident(&self, text: &str) -> bool {
        let separator = self.separator;
        let rows: Vec<_> = self.rows.iter().filter(|row| row.has_url()).collect();
        let is_usual = |test: &dyn Fn(&Row) -> bool| {
            rows.iter().filter(|row| test(row)).count() * 2 > rows.len()
        };
        if !is_usual(&|row| row.cells.len() > 1) {
            return false;
        }
        let (after_quote, before_quote) = (format!("\"{separator}"), format!("{separator}\""));
        let has_quoted_cell = |line: &str| {
            let is_one_cell = line.starts_with('"') && line.matches('"').count() == 2;
            line.contains(&after_quote) || (line.contains(&before_quote) && !is_one_cell)
        };
        separator == '\t'
            || self.header.as_ref().is_some_and(|row| row.cells.len() > 1)
            || text
                .lines()
                .any(|line| !line.starts_with('#') && has_quoted_cell(line))
            || is_usual(&|row| !looks_like_url(row.cell(0)) || is_bare_host(row.cell(0)))
            || rows.iter().all(|row| row.width() < row.cells.len())
    }

    /// Fails if a quote is never closed, which makes one cell of all the rows after it.
    fn check_quotes(&self, text: &str) -> Result<()> {
        if let Some(last) = self.rows.last()
            && last.cells.last().is_some_and(|cell| cell.contains('\n'))
            && text.matches('"').count() % 2 == 1
        {
            let message = format!("a quote on line {} is never closed", last.line);
            return Err(Error::invalid(message).hint("Close it, or write it as two quotes."));
        }
        Ok(())
    }

    /// Returns the only column that holds URLs, or else the one whose header says that it does.
    fn url_column(&self) -> Result<usize> {
        let mut candidates = self.columns_where(looks_like_url);
        let head = |column: usize| self.header.as_ref().map_or("", |row| row.cell(column));
        let ranks = candidates.iter().map(|column| header_rank(head(*column)));
        if let Some(best) = ranks.flatten().min() {
            candidates.retain(|column| header_rank(head(*column)) == Some(best));
        }
        // A file's name, such as `kettle.png`, looks like a host.
        let with_scheme = self.columns_where(has_scheme);
        if candidates.iter().any(|column| with_scheme.contains(column)) {
            candidates.retain(|column| with_scheme.contains(column));
        }
        if let [column] = candidates[..] {
            return Ok(column);
        }
        let mut names = Vec::new();
        for column in candidates {
            names.push(match head(column) {
                "" => (column + 1).to_string(),
                name => format!("{:?}", shorten(name, 40)),
            });
        }
        let names = shorten(&names.join(", "), 300);
        Err(Error::invalid(format!("the columns {names} all hold URLs"))
            .hint("Give the one that you want the header `url`, or leave the others out."))
    }

    /// Returns the columns in which the test holds over half as often as in the best one.
    fn columns_where(&self, test: fn(&str) -> bool) -> Vec<usize> {
        let mut counts = Vec::new();
        for row in &self.rows {
            counts.resize(counts.len().max(row.cells.len()), 0);
            for (column, cell) in row.cells.iter().enumerate() {
                counts[column] += usize::from(test(cell));
            }
        }
        let most = counts.iter().copied().max().unwrap_or(0);
        (0..counts.len())
            .filter(|column| counts[*column] * 2 > most)
            .collect()
    }

    /// Returns a row's URL. In a row with more cells than the header, the URL may hold a separator
    /// that was not quoted. It is put together again if it is the last column.
    fn url_in(&self, row: &Row, column: usize) -> Cell {
        let mut text = row.cell(column).to_owned();
        let mut problem = None;
        let line = row.line;
        if let Some(header) = &self.header
            && header.cells.len() > 1
            && row.width() > header.cells.len()
        {
            let rest =
                row.cells[column.min(row.width())..row.width()].join(&self.separator.to_string());
            if column + 1 == header.cells.len() && !rest.contains(char::is_whitespace) {
                text = rest;
            } else {
                problem = Some(format!(
                    "line {line} has more cells than the header, so it is not certain which one \
                     is its URL"
                ));
            }
        }
        if !looks_like_url(&text) {
            let shown = shorten(&text, 200);
            problem = Some(format!("line {line} has {shown:?} in place of a URL"));
        }
        Cell { text, problem }
    }
}

/// Returns how many entries at the start of a list of one column are its titles and its header.
pub fn header_length<'a>(entries: impl Iterator<Item = &'a str>, is_csv: bool) -> usize {
    let mut length = 0;
    let mut is_only_header = false;
    for (index, entry) in entries.enumerate() {
        is_only_header = index == 0 && header_rank(entry).is_some();
        // A path, or a URL that is wrong, is to fail by itself.
        if looks_like_url(entry) || entry.contains("://") || entry.starts_with(['.', '/', '~']) {
            return length;
        }
        if header_rank(entry).is_some() || (is_csv && !entry.contains(':')) {
            length = index + 1;
        }
    }
    is_only_header.into()
}

/// Fails if the lines of what was taken for a plain list may just as well be rows. That is so if
/// all have a separator, and a space follows one or the file's name says that it is a table.
pub fn check_not_rows(lines: &[&str], is_csv: bool) -> Result<()> {
    let Some(first) = lines.first().map(|line| line.trim()) else {
        return Ok(());
    };
    for separator in SEPARATORS {
        let is_row = |line: &&str| !line.trim().starts_with('"') && line.trim().contains(separator);
        let has_words = |line: &&str| {
            let parts = line.trim().split_once(separator);
            parts.is_some_and(|(_, rest)| rest.contains(char::is_whitespace))
        };
        if separator == '\t' || !lines.iter().all(is_row) {
            continue;
        }
        let has_url = |line: &&str| line.split(separator).map(str::trim).any(looks_like_url);
        if !lines.iter().any(has_url) {
            // Such lines may be `data:` URLs or the paths of files.
            if lines.iter().any(|line| line.contains([':', '/'])) && !is_csv {
                continue;
            }
            return Err(Error::invalid("no column holds URLs"));
        }
        if is_csv || lines.iter().any(has_words) {
            let first = shorten(first, 200);
            let message =
                format!("every line, such as {first:?}, could be either one URL or a row of cells");
            return Err(Error::invalid(message).hint(format!(
                "Add a header row such as `url{separator}name`, or put each URL in double quotes."
            )));
        }
    }
    Ok(())
}

/// Trims a cell. The `csv` crate keeps the quotes of one that has a space before them.
fn unquote(cell: &str) -> String {
    let cell = cell.trim();
    let inner = cell
        .strip_prefix('"')
        .and_then(|cell| cell.strip_suffix('"'));
    inner.unwrap_or(cell).into()
}

/// Returns how surely a header names the URLs, where 0 is surest, or `None` if it does not. A
/// header that is one of the words beats one that only has it, such as `Image URL`.
fn header_rank(header: &str) -> Option<usize> {
    let header = header.to_lowercase();
    let rank = |word: &str| {
        let singular = |known: &&str| word == *known || word.strip_suffix('s') == Some(known);
        HEADER_WORDS.iter().position(singular)
    };
    if header.contains(['.', '/']) {
        return None;
    }
    rank(&header).or_else(|| {
        let words = header.split(|c: char| !c.is_alphanumeric());
        Some(HEADER_WORDS.len() + words.filter_map(rank).min()?)
    })
}

fn has_scheme(cell: &str) -> bool {
    static SCHEME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^[A-Za-z]+://").expect("the pattern is valid"));
    // After a space, `#` starts a comment of a plain list.
    SCHEME.is_match(cell) && !cell.contains('\n') && !cell.contains(" #")
}

/// Returns true for a URL with a scheme, or one that starts with a host's name or address.
fn looks_like_url(cell: &str) -> bool {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        let host = r"localhost|[0-9]{1,3}(\.[0-9]{1,3}){3}|([\w-]+\.)+\pL{2,}";
        Regex::new(&format!(r"^({host})(:[0-9]+)?([/?#]\S*)?$")).expect("the pattern is valid")
    });
    has_scheme(cell) || HOST.is_match(cell)
}

/// Returns true for a URL that ends with its host, in which there can be no separator.
fn is_bare_host(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    !rest.contains(['/', '?', '#'])
}
