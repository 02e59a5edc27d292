//! The operations and their arguments. The doc comments of arguments are their help text.

use std::path::PathBuf;

use clap::{Args, FromArgMatches, Subcommand};

use super::many::options::ManyPages;
use super::profile_request::ProfileAction;
use super::step_source::StepSource;
use crate::commands::{self, Command, image_name};
use crate::error::{Error, Result};
use crate::page::Schema;
use crate::page::{Address, ScreenshotOptions, ScrollOptions, SnapshotOptions};

#[derive(Debug, Subcommand)]
pub enum Operation {
    /// Open a page and return its content
    Scrape(Scrape),
    /// Open a page and return its outline, with a ref for everything that can be operated
    Snapshot(Snapshot),
    /// Open a page and save a picture of it
    Screenshot(Screenshot),
    /// Run a list of steps in one browser
    Execute(Execute),
    /// Manage profiles, which keep a login from call to call
    #[command(subcommand)]
    Profile(ProfileAction),
}

/// The page, as an argument or as a flag.
#[derive(Debug, Args)]
pub struct Location {
    /// A URL or a local file
    #[arg(value_name = "URL", conflicts_with = "url")]
    address: Option<Address>,
    /// The same, as a flag
    #[arg(long)]
    url: Option<Address>,
}

#[derive(Debug, Args)]
pub struct Scrape {
    #[command(flatten)]
    pub location: Location,
    #[command(flatten)]
    pub many: ManyPages,
    /// What to return. A snapshot, the default, comes in `snapshot`, and any other format in
    /// `content`
    #[arg(long)]
    pub format: Option<Format>,
    /// Only the content, without menus, sidebars and footers. It is Markdown unless --format says
    /// otherwise
    #[arg(long)]
    pub main: bool,
    /// Also return `metadata`: the title, description, author, date, language, canonical URL, image
    /// and JSON-LD
    #[arg(long)]
    pub metadata: bool,
    /// Return `data` in this shape, such as
    /// {"title":"h1","items":{"each":".card","fields":{"url":"a@href"}}}
    #[arg(long, value_name = "JSON|FILE", conflicts_with_all = ["format", "main"])]
    pub schema: Option<Schema>,
    #[command(flatten)]
    pub scrolling: ScrollOptions,
    #[command(flatten)]
    pub view: SnapshotOptions,
}

impl Scrape {
    pub fn format(&self) -> Format {
        self.format.unwrap_or(if self.main {
            Format::Markdown
        } else {
            Format::Snapshot
        })
    }

    /// Refuses a flag that would have no effect.
    fn check(&self) -> Result<()> {
        let is_outline = self.schema.is_none() && self.format() == Format::Snapshot;
        if is_outline && self.main {
            return Err(Error::invalid(
                "--main needs --format markdown, text or html",
            ));
        }
        let view = &self.view;
        let flags = [
            ("--interactive", view.interactive),
            ("--depth", view.depth.is_some()),
            ("--viewport-only", view.viewport_only),
            ("--link-urls", view.urls),
            ("--diff", view.diff),
            ("--baseline", view.baseline.is_some()),
            ("--find", view.find.is_some()),
        ];
        match flags.iter().find(|(_, given)| *given && !is_outline) {
            Some((flag, _)) => Err(Error::invalid(format!(
                "{flag} works only with --format snapshot"
            ))),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Snapshot,
    Markdown,
    Text,
    Html,
}

#[derive(Debug, Args)]
pub struct Snapshot {
    #[command(flatten)]
    pub location: Location,
    #[command(flatten)]
    pub many: ManyPages,
    #[command(flatten)]
    pub view: SnapshotOptions,
}

#[derive(Debug, Args)]
pub struct Screenshot {
    #[command(flatten)]
    pub location: Location,
    #[command(flatten)]
    pub many: ManyPages,
    /// The picture's name. Its extension picks PNG, JPEG or WebP
    #[arg(short, long, value_name = "FILE", value_parser = image_name)]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: ScreenshotOptions,
    /// Also return the picture as a data: URL, in `image`
    #[arg(long)]
    inline: bool,
}

impl Screenshot {
    /// Returns the step that takes the picture.
    pub fn command(&self) -> commands::Screenshot {
        commands::Screenshot {
            file: self.output.clone(),
            options: self.options.clone(),
            inline: self.inline,
            compact: false,
        }
    }
}

#[derive(Debug, Args)]
pub struct Execute {
    #[command(flatten)]
    pub location: Location,
    #[command(flatten)]
    pub many: ManyPages,
    #[command(flatten)]
    pub source: StepSource,
}

impl Operation {
    /// Parses an operation from its name and its own flags. It does not read the steps.
    pub fn from_words(words: &[String]) -> Result<Self> {
        let matches = Self::augment_subcommands(clap::Command::new("").no_binary_name(true))
            .try_get_matches_from(words);
        matches
            .and_then(|matches| Self::from_arg_matches(&matches))
            .map_err(|error| commands::clap_error(&error))
    }

    /// Returns the source that the front end has to read steps from, if the operation takes any.
    pub fn step_source(&mut self) -> Option<&mut StepSource> {
        match self {
            Self::Execute(execute) => Some(&mut execute.source),
            Self::Profile(ProfileAction::Create(login) | ProfileAction::Login(login)) => {
                Some(&mut login.source).filter(|source| source.is_given())
            }
            _ => None,
        }
    }

    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Scrape(Scrape { location, .. })
            | Self::Snapshot(Snapshot { location, .. })
            | Self::Screenshot(Screenshot { location, .. })
            | Self::Execute(Execute { location, .. }) => {
                location.address.as_ref().or(location.url.as_ref())
            }
            Self::Profile(_) => None,
        }
    }

    /// Returns the flags for reading many pages, if the operation has them.
    pub fn many_pages(&self) -> Option<&ManyPages> {
        match self {
            Self::Scrape(Scrape { many, .. })
            | Self::Snapshot(Snapshot { many, .. })
            | Self::Screenshot(Screenshot { many, .. })
            | Self::Execute(Execute { many, .. }) => Some(many),
            Self::Profile(_) => None,
        }
    }

    pub fn many_pages_mut(&mut self) -> Option<&mut ManyPages> {
        match self {
            Self::Scrape(Scrape { many, .. })
            | Self::Snapshot(Snapshot { many, .. })
            | Self::Screenshot(Screenshot { many, .. })
            | Self::Execute(Execute { many, .. }) => Some(many),
            Self::Profile(_) => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Scrape(_) => "scrape",
            Self::Snapshot(_) => "snapshot",
            Self::Screenshot(_) => "screenshot",
            Self::Execute(_) => "execute",
            Self::Profile(_) => "profile",
        }
    }

    /// Returns true if the result is saved as a file. For `screenshot` and `profile`,
    /// `output_file` names something else.
    pub(super) fn saves_result(&self) -> bool {
        !matches!(self, Self::Screenshot(_) | Self::Profile(_))
    }

    /// Refuses arguments that cannot work, before a browser starts. `starts_on` says whether the
    /// operation can do without a URL.
    pub fn check(&self, starts_on: StartPage) -> Result<()> {
        let reads_page = matches!(
            self,
            Self::Scrape(_) | Self::Snapshot(_) | Self::Screenshot(_)
        );
        let many = self.many_pages();
        let many_flag = many.and_then(ManyPages::flag);
        let has_url = self.address().is_some() || many.is_some_and(|many| many.urls.is_some());
        if starts_on == StartPage::Blank && (reads_page || many_flag.is_some()) && !has_url {
            return Err(Error::invalid("a URL is needed")
                .hint("For example: browse scrape https://example.com"));
        }
        let retries_flag = many.and_then(|many| many.retries).map(|_| "--retries");
        if let Some(flag) = many_flag.or(retries_flag)
            && starts_on == StartPage::Current
        {
            return Err(Error::invalid(format!(
                "{flag} starts a browser of its own, so it takes no --session or --cdp"
            )));
        }
        match self {
            Self::Scrape(scrape) => scrape.check(),
            Self::Screenshot(screenshot) => screenshot.command().check(),
            Self::Execute(execute) if execute.source.steps.is_empty() && !has_url => {
                Err(Error::invalid("there are no steps")
                    .hint("Give them with --commands, with --commands-file or on stdin."))
            }
            _ => Ok(()),
        }
    }
}

/// The page that an operation finds when it begins.
#[derive(Clone, Copy, PartialEq)]
pub enum StartPage {
    /// The call launches its own browser.
    Blank,
    /// The call uses a session's browser or an attached one, which is on some page already.
    Current,
}
