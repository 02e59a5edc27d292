//! The four operations and their arguments.

use std::path::PathBuf;

use clap::{Args, FromArgMatches, Subcommand};

use super::Many;
use super::profiles::ProfileAction;
use crate::codegen::RecordOptions;
use crate::commands;
use crate::commands::{Handler, Step, image_name};
use crate::error::{Error, Result};
use crate::page::extract::Schema;
use crate::page::{Address, ScreenshotOptions, SnapshotOptions};

#[derive(Debug, Subcommand)]
pub enum Operation {
    /// Open a page and give its content
    Scrape(Scrape),
    /// Open a page and give its outline, with a ref for everything that can be operated
    Snapshot(Snapshot),
    /// Open a page and save a picture of it
    Screenshot(Screenshot),
    /// Run a list of steps in one browser
    Execute(Execute),
    /// Keep logins from call to call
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

fn no_url() -> Error {
    Error::invalid("a URL is needed").hint("For example: browse scrape https://example.com")
}

#[derive(Debug, Args)]
pub struct Scrape {
    #[command(flatten)]
    pub location: Location,
    #[command(flatten)]
    pub many: Many,
    /// What to give: the outline as `snapshot` (the default), or the rest as `content`
    #[arg(long)]
    pub format: Option<Format>,
    /// Only the content, without menus, sidebars and footers. It is Markdown unless --format says otherwise
    #[arg(long)]
    pub main: bool,
    /// Give `data` in this shape, as {"title":"h1","items":{"each":".card","fields":{"url":"a@href"}}}
    #[arg(long, value_name = "JSON|FILE", conflicts_with_all = ["format", "main"])]
    pub schema: Option<Schema>,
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
        let SnapshotOptions {
            interactive,
            depth,
            viewport_only,
            urls,
            diff,
            find,
            ..
        } = &self.view;
        let flags = [
            ("--interactive", *interactive),
            ("--depth", depth.is_some()),
            ("--viewport-only", *viewport_only),
            ("--link-urls", *urls),
            ("--diff", *diff),
            ("--find", find.is_some()),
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
    pub many: Many,
    #[command(flatten)]
    pub view: SnapshotOptions,
}

#[derive(Debug, Args)]
pub struct Screenshot {
    #[command(flatten)]
    pub location: Location,
    #[command(flatten)]
    pub many: Many,
    /// The picture's name. Its extension picks PNG, JPEG or WebP
    #[arg(short, long, value_name = "FILE", value_parser = image_name, conflicts_with = "urls")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: ScreenshotOptions,
    /// Also give the picture as a data: URL, in `image`
    #[arg(long)]
    inline: bool,
}

impl Screenshot {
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
    pub source: StepSource,
}

#[derive(Debug, Args)]
pub struct StepSource {
    /// The steps: a JSON array, JSON Lines, or one plain step a line. `execute` also reads them from stdin
    #[arg(long, value_name = "STEPS", conflicts_with = "commands_file")]
    pub commands: Option<String>,
    /// A file of steps in any of those forms; - is stdin
    #[arg(long, value_name = "FILE")]
    pub commands_file: Option<PathBuf>,
    #[command(flatten)]
    pub keep: RecordOptions,
    /// The steps, once the way in has read them.
    #[arg(skip)]
    pub steps: Vec<Step>,
}

impl StepSource {
    pub fn is_given(&self) -> bool {
        self.commands.is_some() || self.commands_file.is_some()
    }
}

impl Operation {
    /// From its name and its own flags. The steps are still to be read.
    pub fn from_words(words: &[String]) -> Result<Self> {
        let matches = Self::augment_subcommands(clap::Command::new("").no_binary_name(true))
            .try_get_matches_from(words);
        matches
            .and_then(|matches| Self::from_arg_matches(&matches))
            .map_err(|error| commands::clap_error(&error))
    }

    /// Where the way in has to read steps from.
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

    /// The arguments of `--urls`, if that was given.
    pub fn many(&self) -> Option<&Many> {
        match self {
            Self::Scrape(Scrape { many, .. })
            | Self::Snapshot(Snapshot { many, .. })
            | Self::Screenshot(Screenshot { many, .. }) => {
                Some(many).filter(|many| many.urls.is_some())
            }
            _ => None,
        }
    }

    pub fn many_mut(&mut self) -> Option<&mut Many> {
        match self {
            Self::Scrape(Scrape { many, .. })
            | Self::Snapshot(Snapshot { many, .. })
            | Self::Screenshot(Screenshot { many, .. }) => Some(many),
            _ => None,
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

    /// A screenshot's `output_file` is the picture.
    pub(super) fn saves_result(&self) -> bool {
        !matches!(self, Self::Screenshot(_) | Self::Profile(_))
    }

    /// Refuses what cannot work, before a browser starts. One that `has_page` already needs no URL.
    pub fn check(&self, has_page: bool) -> Result<()> {
        match self {
            Self::Scrape(_) | Self::Snapshot(_) | Self::Screenshot(_)
                if !has_page && self.address().is_none() && self.many().is_none() =>
            {
                Err(no_url())
            }
            _ if has_page && self.many().is_some() => Err(Error::invalid(
                "--urls starts a browser of its own, so it takes no --session or --cdp",
            )),
            Self::Scrape(scrape) => scrape.check(),
            Self::Screenshot(screenshot) => screenshot.command().check(),
            Self::Execute(execute)
                if execute.source.steps.is_empty() && self.address().is_none() =>
            {
                Err(Error::invalid("there are no steps")
                    .hint("Give them with --commands, with --commands-file or on stdin."))
            }
            _ => Ok(()),
        }
    }
}
