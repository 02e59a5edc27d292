//! Reads where a page leads: its links for `--follow`, and its pager for `--next`.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use url::Url;

use super::content::Content;
use crate::error::Result;
use crate::page::target::parse::Target;
use crate::page::target::read::Spacing;

/// What a page offers for going to its next page.
pub enum NextControl {
    Absent,
    Disabled,
    Enabled {
        /// A target that matches only the control to click.
        target: Target,
        /// Where it leads, if it is a link to another document.
        url: Option<String>,
    },
}

#[derive(Deserialize)]
struct ControlFacts {
    label: String,
    disabled: bool,
    url: Option<String>,
}

impl Content<'_> {
    /// Returns the address of every link in the page and its frames, hidden ones included.
    pub fn link_addresses(&self) -> Result<Vec<Url>> {
        let addresses = self.list_in_documents("linkAddresses")?;
        Ok(addresses.iter().flat_map(|url| Url::parse(url)).collect())
    }

    /// Returns the page's own address, in the form in which [`Self::link_addresses`] gives it.
    pub fn page_address(&self) -> Result<Option<Url>> {
        let read = || self.tab.main_document()?.call::<String>("pageAddress", ());
        Ok(self.tab.retry(read)?.parse().ok())
    }

    /// Returns a hash of the page's text and pictures, which tells one page of a pager from another.
    pub fn fingerprint(&self) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        let text = self.tab.retry(|| self.text(Spacing::AsWritten))?;
        (text, self.list_in_documents("pictureAddresses")?).hash(&mut hasher);
        Ok(hasher.finish())
    }

    fn list_in_documents(&self, function: &str) -> Result<Vec<String>> {
        self.tab.retry(|| {
            let main = self.tab.main_document()?;
            let mut found: Vec<String> = main.call(function, ())?;
            for document in self.tab.documents() {
                if document.frame != main.frame {
                    let frame = &document.frame;
                    let inner = self
                        .tab
                        .in_frame(frame, |it| it.call::<Vec<_>>(function, ()))?;
                    found.extend(inner.unwrap_or_default());
                }
            }
            Ok(found)
        })
    }

    /// Looks for a pager's control. A pager often stands both above and below its list, so matches
    /// with one label count as one control. Other matches are left for the click to refuse.
    pub fn next_control(&self, target: &Target) -> Result<NextControl> {
        let matches = self.targets.all(target)?;
        let mut visible = Vec::new();
        for (index, element) in matches.iter().enumerate() {
            if element.visible {
                visible.push((index, element.call::<ControlFacts>("pagerControl", &[])?));
            }
        }
        let Some((_, first)) = visible.first() else {
            return Ok(NextControl::Absent);
        };
        let are_alike = visible.iter().all(|(_, other)| other.label == first.label);
        let Some((index, facts)) = visible.into_iter().find(|(_, facts)| !facts.disabled) else {
            return Ok(NextControl::Disabled);
        };
        if !are_alike {
            let target = target.clone();
            return Ok(NextControl::Enabled { target, url: None });
        }
        let target = match matches.len() {
            1 => target.clone(),
            _ => format!("{} >> nth={index}", target.as_str())
                .as_str()
                .into(),
        };
        let url = facts.url;
        Ok(NextControl::Enabled { target, url })
    }
}
