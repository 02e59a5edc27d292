//! Checks an operation, and hands it to the code that runs it.

use super::browser_session::BrowserSession;
use super::call::Call;
use super::profiles;
use super::read_page;
use super::request::{Format, Operation, StartPage};
use super::run_steps;
use crate::error::Result;
use crate::page::{Address, FirstUse};

/// Refuses everything that can be refused before a browser starts.
pub fn check(session: &mut BrowserSession, operation: &Operation) -> Result<()> {
    if session.is_long_lived() || session.settings().endpoint().is_some() {
        operation.check(StartPage::Current)?;
    } else {
        operation.check(StartPage::Blank)?;
    }
    session.check_settings()?;
    let settings = session.settings();
    settings.policy.check_operation(operation.name())?;
    let saves_file = matches!(operation, Operation::Screenshot(_))
        || (operation.saves_result() && !settings.no_save);
    if saves_file {
        session.output().prepare()?;
    }
    Ok(())
}

/// Runs an operation at `address`, or on the current page if there is none.
pub fn run(call: &mut Call<'_>, operation: &Operation, address: Option<&Address>) -> Result<()> {
    call.deadline.check()?;
    call.needs.opens_page = address.is_some();
    call.needs.skip_ref_tracking = !call.session.is_long_lived()
        && matches!(operation, Operation::Scrape(_) | Operation::Snapshot(_));
    if call.needs.skip_ref_tracking {
        call.needs.first_use = first_use(operation);
    }
    match operation {
        Operation::Scrape(scrape) => read_page::scrape(call, scrape, address),
        Operation::Snapshot(snapshot) => read_page::snapshot(call, snapshot, address),
        Operation::Screenshot(screenshot) => read_page::screenshot(call, screenshot, address),
        Operation::Execute(execute) => run_steps::execute(call, address, &execute.source),
        Operation::Profile(action) => profiles::run(call, action),
    }
}

/// Returns how an operation that only reads will read each page.
fn first_use(operation: &Operation) -> FirstUse {
    let Operation::Scrape(scrape) = operation else {
        return FirstUse::Snapshot;
    };
    match scrape.format() {
        _ if scrape.schema.is_some() => FirstUse::Schema,
        Format::Snapshot => FirstUse::Snapshot,
        Format::Text if !scrape.main => FirstUse::Text,
        Format::Text | Format::Markdown | Format::Html => FirstUse::Markup,
    }
}
