//! Changes the emulation while the browser runs.

use chrono::Utc;

use super::emulation::clock::ClockTime;
use super::emulation::settings::Emulation;
use super::runtime::current_tab::CurrentTab;
use crate::error::Result;

/// Changes the emulation in every tab, and lets the current page react.
pub fn emulate(tab: CurrentTab<'_>, change: impl FnOnce(&mut Emulation)) -> Result<()> {
    tab.retry(|| tab.begin_action(None))?;
    tab.mark_cause();
    let replies = tab.state().change_emulation(change);
    for reply in replies {
        reply.wait(tab.deadline)?;
    }
    // Resize and media events fire with the next frame.
    tab.retry(|| tab.main_document()?.call("nextFrame", ()))
}

/// Sets the clock of every page, which runs on from that time.
pub fn set_clock(tab: CurrentTab<'_>, time: &ClockTime) -> Result<()> {
    let wanted = match time {
        ClockTime::Now => None,
        ClockTime::Absolute(time) => Some(*time),
        ClockTime::Local(text) => {
            Some(tab.retry(|| tab.main_document()?.call("parseLocalTime", (text,)))?)
        }
    };
    emulate(tab, |emulation| {
        emulation.clock_offset = wanted.map_or(0, |time| time - Utc::now().timestamp_millis());
    })
}
