//! Prints the page to a PDF.

use serde_json::{Map, Value, json};

use super::image::decode_base64;
use super::paper::{Margins, Paper};
use super::screenshot::Capture;
use crate::cdp::commands::PrintToPdf;
use crate::error::{Error, Result};

/// How to print. Each option wins over the page's own `@page` rule.
#[derive(Debug, clap::Args)]
pub struct PdfOptions {
    /// A0 to A6, Letter, Legal, Tabloid, Ledger, or a size such as 100x150mm [default: the page's own, or Letter]
    #[arg(long, alias = "format", value_name = "SIZE")]
    paper: Option<Paper>,
    /// Print in landscape orientation
    #[arg(long)]
    landscape: bool,
    /// One to four lengths in the order of CSS, such as 2cm or 1in,0.5in [default: the page's own, or 1cm]
    #[arg(long, value_name = "LENGTHS")]
    margin: Option<Margins>,
    /// Print background colours and images, which is the default
    #[arg(long)]
    background: bool,
    /// Leave out background colours and images
    #[arg(long, conflicts_with = "background")]
    no_background: bool,
}

impl PdfOptions {
    pub fn check(&self) -> Result<()> {
        let paper = self.paper().unwrap_or(Paper::LETTER);
        if self.margin.is_some_and(|margins| !margins.fit(paper)) {
            return Err(Error::invalid("--margin leaves no room on the paper"));
        }
        Ok(())
    }

    /// Returns the paper as it is turned, or `None` if the page may choose.
    fn paper(&self) -> Option<Paper> {
        if self.landscape {
            Some(self.paper.unwrap_or(Paper::LETTER).landscape())
        } else {
            self.paper
        }
    }

    fn has_background(&self) -> bool {
        self.background || !self.no_background
    }

    /// Returns the properties of an `@page` rule that says the same.
    fn page_rule(&self) -> Map<String, Value> {
        let mut rule = Map::new();
        if let Some(Paper { width, height }) = self.paper() {
            rule.insert(
                "size".into(),
                [width, height].map(css_length).join(" ").into(),
            );
        }
        if let Some(Margins(sides)) = self.margin {
            rule.insert("margin".into(), sides.map(css_length).join(" ").into());
        }
        rule
    }

    /// Returns the options of Playwright's `page.pdf` that say the same.
    pub fn for_playwright(&self) -> Vec<(&'static str, Value)> {
        let mut options = vec![("printBackground", json!(self.has_background()))];
        match self.paper() {
            Some(paper) => {
                options.push(("width", css_length(paper.width).into()));
                options.push(("height", css_length(paper.height).into()));
            }
            None => options.push(("preferCSSPageSize", true.into())),
        }
        if let Some(Margins(sides)) = self.margin {
            let [top, right, bottom, left] = sides.map(css_length);
            let margin = json!({"top": top, "right": right, "bottom": bottom, "left": left});
            options.push(("margin", margin));
        }
        options
    }
}

fn css_length(inches: f64) -> String {
    format!("{}in", (inches * 1e4).round() / 1e4)
}

impl Capture<'_> {
    pub fn pdf(&self, options: &PdfOptions) -> Result<Vec<u8>> {
        let rule = options.page_rule();
        let mut changed = None;
        if !rule.is_empty() {
            changed = Some(self.tab.retry(|| {
                let main = self.tab.main_document()?;
                main.call::<()>("overridePageRule", (&rule,))?;
                Ok(main)
            })?);
        }
        let paper = options.paper();
        let print = PrintToPdf {
            print_background: options.has_background(),
            prefer_c_s_s_page_size: true,
            paper_width: paper.map(|paper| paper.width),
            paper_height: paper.map(|paper| paper.height),
        };
        let printed = self.tab.session()?.call(print, self.tab.deadline);
        if let Some(main) = changed {
            main.post("restorePage", ());
        }
        decode_base64(&printed?.data)
    }
}
