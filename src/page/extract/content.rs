//! The handle for what the current tab shows.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::metadata::{Metadata, read_metadata};
use super::region::Region;
use super::scroll::{CollectedRows, ScrollOptions, scroll_through};
use crate::error::{Code, Result};
use crate::page::downloads::Downloads;
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::target::parse::Target;
use crate::page::target::read::{Spacing, shown_text};
use crate::page::target::resolve::Targets;

/// How long the frames that a page loads only when they are scrolled to may take.
const LAZY_FRAME_TIMEOUT: Duration = Duration::from_secs(10);

/// What kind of document the tab shows.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentType {
    #[serde(rename = "type")]
    pub content_type: String,
    /// The content of a JSON, text or XML document.
    pub source: Option<String>,
    /// It is a picture, a recording or a PDF, which the browser shows in a viewer.
    pub is_file: bool,
    malformed: bool,
}

#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub(super) tab: CurrentTab<'a>,
    navigation: Navigation<'a>,
    pub(super) targets: Targets<'a>,
}

impl<'a> Content<'a> {
    pub(in crate::page) fn new(
        tab: CurrentTab<'a>,
        navigation: Navigation<'a>,
        targets: Targets<'a>,
    ) -> Self {
        Self {
            tab,
            navigation,
            targets,
        }
    }

    /// Returns the text that the whole page shows.
    pub fn text(&self, spacing: Spacing) -> Result<String> {
        shown_text(&self.tab.main_document()?, None, spacing)
    }

    /// Returns the main document's HTML as it is now.
    pub fn html(&self) -> Result<String> {
        self.tab.main_document()?.call("pageHtml", ())
    }

    /// Returns the whole page, or the target's first visible match, or else its first match. A
    /// target that matches nothing is a transient error.
    pub fn region(&self, target: Option<&Target>) -> Result<Region<'a>> {
        let timeout_ms = LAZY_FRAME_TIMEOUT
            .min(self.tab.deadline.remaining() / 2)
            .as_millis() as u64;
        if !self
            .tab
            .main_document()?
            .call::<bool>("loadLazyFrames", (timeout_ms,))?
        {
            self.tab
                .warn("A frame is still loading, and its content may be missing");
        }
        let Some(target) = target else {
            return Ok(Region::new(self.tab.main_document()?, None, None));
        };
        let mut element = self.targets.require(target)?;
        if !element.visible
            && let Some(visible) = self
                .targets
                .all(target)?
                .into_iter()
                .find(|other| other.visible)
        {
            element = visible;
        }
        let (document, scope) = element.inside()?;
        Ok(Region::new(document, scope, Some(target.clone())))
    }

    /// Scrolls through the page or the target, if the options ask for it. The rows that were
    /// collected can be read for as long as the result is kept.
    pub fn scroll_through(
        &self,
        target: Option<&Target>,
        options: &ScrollOptions,
    ) -> Result<Option<CollectedRows<'a>>> {
        if !options.scroll {
            return Ok(None);
        }
        self.tab.retry(|| {
            let region = match self.region(target) {
                // The target may be among what scrolling brings in.
                Err(error) if error.code == Code::TargetNotFound => self.region(None)?,
                region => region?,
            };
            scroll_through(self.navigation, &region.document, region.scope, options).map(Some)
        })
    }

    /// Returns what the main document says about itself.
    pub fn metadata(&self) -> Result<Metadata> {
        self.tab.retry(|| read_metadata(&self.tab.main_document()?))
    }

    pub fn document_type(&self) -> Result<DocumentType> {
        let found: DocumentType = self
            .tab
            .retry(|| self.tab.main_document()?.call("documentType", ()))?;
        if found.malformed {
            self.tab.warn(
                "The XML is not well formed, and the browser read it only up to the first error",
            );
        }
        Ok(found)
    }

    /// Downloads the document that the tab shows.
    pub fn save_document(&self) -> Result<PathBuf> {
        self.tab.state().downloads.claim_all();
        self.tab.main_document()?.call::<()>("saveDocument", ())?;
        Downloads { tab: self.tab }.wait_for_download()
    }
}
