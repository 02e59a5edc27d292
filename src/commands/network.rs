//! Network control.

use clap::Args;

use super::{Handler, Kind, Outcome, family};
use crate::error::{Error, Result};
use crate::formats::Glob;
use crate::page;
use crate::page::Page;

family!(Route, Unroute, Requests, Request);

/// Answer, delay or fail the requests that match, in every tab. The latest route wins. `route list` gives the routes
#[derive(Debug, Args)]
#[group(id = "routing")]
pub struct Route {
    #[command(flatten)]
    route: page::Route,
}

impl Route {
    fn lists(&self) -> bool {
        self.route.glob.to_string() == "list"
    }
}

impl Handler for Route {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn check(&self) -> Result<()> {
        if self.lists() && self.route.has_options() {
            return Err(Error::invalid(
                "`route list` takes no options; write **/list for a URL that ends so",
            ));
        }
        Ok(())
    }

    fn runs_script(&self) -> bool {
        self.route.body.is_some()
    }

    /// Workers can be routed only in a browser that was ready for it when they started.
    fn reads_traffic(&self) -> bool {
        true
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        if self.lists() {
            Ok(Outcome::value(page.network().list_routes()))
        } else {
            page.network().add_route(self.route.clone()).map(Into::into)
        }
    }
}

/// Remove the route of this pattern, or every route. Gives how many there were
#[derive(Debug, Args)]
pub struct Unroute {
    glob: Option<Glob>,
}

impl Handler for Unroute {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.network()
            .remove_routes(self.glob.as_ref())
            .map(Outcome::value)
    }
}

/// The requests of every tab, oldest first, each with `n`, `method`, `url`, `status` and `type`
#[derive(Debug, Args)]
pub struct Requests {
    glob: Option<Glob>,
}

impl Handler for Requests {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn reads_traffic(&self) -> bool {
        true
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.network()
            .requests(self.glob.as_ref())
            .map(Outcome::value)
    }
}

/// The headers and bodies of the request that `requests` numbers N, with credentials masked
#[derive(Debug, Args)]
pub struct Request {
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    n: u32,
}

impl Handler for Request {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn reads_traffic(&self) -> bool {
        true
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.network().request(self.n as usize).map(Outcome::value)
    }
}
