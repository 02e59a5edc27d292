//! The frames of a trace: pictures of the current tab as it changes.

use serde_json::Value;

use crate::cdp::{Done, Event, Session, method};
use crate::page::Size;
use crate::page::capture::recordings::now;

method!(Start = "Page.startScreencast" { format: &'static str, quality: u8, max_width: u32, max_height: u32 } -> Done);
method!(Stop = "Page.stopScreencast" {} -> Done);
method!(Acknowledge = "Page.screencastFrameAck" { session_id: i64 } -> Done);

pub const QUALITY: u8 = 70;
const LONGEST_SIDE: u32 = 1280;

/// At this many frames, every other one goes.
const MOST: usize = 600;

/// Milliseconds between the frames that are kept, at first.
const GAP: f64 = 100.0;

pub struct Frame {
    pub tab: String,
    pub at: f64,
    /// A JPEG in base64.
    pub data: String,
}

#[derive(Default)]
pub struct TraceFrames {
    pub frames: Vec<Frame>,
    /// How often the frames were halved.
    thinned: i32,
    filming: Option<Session>,
}

impl TraceFrames {
    /// Turns to a tab, or with `None` stops.
    pub fn follow(&mut self, tab: Option<Session>, viewport: Size) {
        if self.filming.as_ref().map(Session::id) == tab.as_ref().map(Session::id) {
            return;
        }
        if let Some(last) = std::mem::replace(&mut self.filming, tab) {
            last.post(Stop {});
        }
        if let Some(tab) = &self.filming {
            let (max_width, max_height) = (
                viewport.width.min(LONGEST_SIDE),
                viewport.height.min(LONGEST_SIDE),
            );
            tab.post(Start {
                format: "jpeg",
                quality: QUALITY,
                max_width,
                max_height,
            });
        }
    }

    pub fn on_frame(&mut self, event: &Event<'_>, tab: String, session: &Session) -> Option<()> {
        let frame: Value = event.decode()?;
        session.post(Acknowledge {
            session_id: frame["sessionId"].as_i64()?,
        });
        self.add(Frame {
            tab,
            at: now(),
            data: frame["data"].as_str()?.into(),
        });
        Some(())
    }

    /// The newest frame always stays, since the page may now be still for long.
    pub fn add(&mut self, frame: Frame) {
        if let [.., before, last] = &self.frames[..]
            && frame.at - before.at < GAP * 2f64.powi(self.thinned)
            && last.tab == frame.tab
        {
            self.frames.pop();
        }
        if self.frames.len() >= MOST {
            self.frames = std::mem::take(&mut self.frames)
                .into_iter()
                .step_by(2)
                .collect();
            self.thinned += 1;
        }
        self.frames.push(frame);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_film_is_bounded_and_keeps_both_ends() {
        let mut film = TraceFrames::default();
        (0..100_000).for_each(|tick| {
            film.add(Frame {
                tab: String::new(),
                at: f64::from(tick) * 16.0,
                data: String::new(),
            })
        });
        assert!((MOST / 2..=MOST).contains(&film.frames.len()));
        assert_eq!(
            (film.frames[0].at, film.frames.last().unwrap().at),
            (0.0, 99_999.0 * 16.0)
        );
    }
}
