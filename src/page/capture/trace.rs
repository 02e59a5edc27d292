//! Traces in version 8 of Playwright's format. That version is frozen, and later viewers upgrade it as they read.

use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::har;
use super::recordings::now;
use crate::cdp::method;
use crate::error::{Code, Error, Result, shorten};
use crate::formats::exchange::{Body, Exchange};
use crate::page::Medium;
use crate::page::state::State;
use crate::page::state::console::Message;
use crate::page::state::trace_frames::{Frame, QUALITY, TraceFrames};
use crate::page::{Level, Page, Size};
use crate::security::Mask;
use crate::security::entered_values::{Entered, Filter};
use crate::security::redact;

method!(Capture = "Page.captureScreenshot" { format: &'static str, quality: u8 } -> Value);

/// How many steps are kept, which is as many as one call can have.
const MOST_STEPS: usize = 10_000;

/// A page that is stuck draws no last frame.
const FRAME_PATIENCE: Duration = Duration::from_secs(5);

/// Milliseconds by which a frame may trail what it shows.
const FRAME_LAG: f64 = 150.0;

pub(in crate::page) struct Trace {
    pub film: TraceFrames,
    began: f64,
    first_request: usize,
    keep_values: bool,
    steps: Vec<Step>,
}

struct Step {
    words: Vec<String>,
    before: Moment,
    after: Option<Moment>,
    failure: Option<Error>,
}

/// Where the browser was at a time.
struct Moment {
    at: f64,
    tab: String,
    url: String,
    viewport: Size,
}

impl Moment {
    fn of(state: &State) -> Self {
        Self {
            at: now(),
            tab: state.current.clone(),
            url: state.url(),
            viewport: state.emulation.viewport,
        }
    }
}

/// The files of a trace as they are gathered. Times count from the trace's start.
struct Archive<'a> {
    began: f64,
    keep_values: bool,
    mask: &'a Mask,
    filter: Filter,
    events: Vec<Value>,
    network: Vec<Value>,
    resources: Vec<(String, Vec<u8>)>,
    /// The frame in the last snapshot, and how many snapshots back it was written out.
    pictured: Option<(usize, usize)>,
}

fn page_id(tab: &str) -> String {
    format!("page@{}", tab.to_lowercase())
}

impl Archive<'_> {
    /// The viewer takes a time of 0 for none.
    fn time(&self, at: f64) -> f64 {
        (at - self.began).max(0.0) + 1.0
    }

    fn text(&self, text: &str) -> String {
        self.filter.text(&self.mask.text(text))
    }

    fn url(&self, url: &str) -> String {
        self.filter.url(&redact::url(&self.mask.text(url)))
    }

    fn add_resource(&mut self, extension: &str, content: Vec<u8>) -> String {
        let name = format!("{}.{extension}", self.resources.len());
        self.resources.push((name.clone(), content));
        name
    }

    fn add_step(&mut self, index: usize, step: &Step, frames: &[Frame]) {
        let Some((command, arguments)) = step.words.split_first() else {
            return;
        };
        let clean = |word: &String| {
            if command == "open" || word.starts_with("http") {
                self.url(word)
            } else {
                self.text(word)
            }
        };
        let arguments: Vec<_> = arguments.iter().map(clean).collect();
        let id = format!("call@{index}");
        // The viewer fills in a title's braces from the parameters, so the step's own braces must not be in it.
        let title = format!("{command} {{args}}");
        self.events.push(json!({
            "type": "before", "callId": id, "startTime": self.time(step.before.at), "pageId": page_id(&step.before.tab),
            "title": title, "beforeSnapshot": format!("before@{id}"),
            "class": "Browse", "method": command, "params": {"args": shorten(&arguments.join(" "), 2000)},
        }));
        let ended = self.time(step.after.as_ref().map_or_else(now, |after| after.at));
        let mut after = json!({"type": "after", "callId": id, "endTime": ended, "afterSnapshot": format!("after@{id}")});
        if let Some(error) = &step.failure {
            after["error"] = json!({"name": error.code, "message": self.filter.message(&self.mask.text(&error.message))});
        }
        self.events.push(after);
        self.add_snapshot(&id, "before", &step.before, step.before.at, frames);
        let shown_by = step
            .after
            .as_ref()
            .map_or(f64::MAX, |after| after.at + FRAME_LAG);
        self.add_snapshot(
            &id,
            "after",
            step.after.as_ref().unwrap_or(&step.before),
            shown_by,
            frames,
        );
    }

    /// The viewer's main pane shows only DOM snapshots, so each is a document with the frame as its one picture.
    fn add_snapshot(
        &mut self,
        id: &str,
        phase: &str,
        moment: &Moment,
        shown_by: f64,
        frames: &[Frame],
    ) {
        let of_tab = || {
            frames
                .iter()
                .enumerate()
                .filter(|(_, frame)| frame.tab == moment.tab)
        };
        let Some((index, frame)) = of_tab()
            .rfind(|(_, frame)| frame.at <= shown_by)
            .or_else(|| of_tab().next())
        else {
            return;
        };
        let back = self
            .pictured
            .filter(|(last, _)| *last == index)
            .map_or(0, |(_, back)| back + 1);
        self.pictured = Some((index, back));
        let html = if back == 0 {
            let picture = json!(["IMG", {"src": format!("data:image/jpeg;base64,{}", frame.data), "style": "display:block;width:100%"}]);
            json!(["HTML", {}, ["BODY", {"style": "margin:0"}, picture]])
        } else {
            // A reference to an earlier snapshot's node. Children are counted first, so the root is number 2.
            json!([[back, 2]])
        };
        self.events.push(json!({"type": "frame-snapshot", "snapshot": {
            "callId": id, "snapshotName": format!("{phase}@{id}"), "pageId": page_id(&moment.tab), "isMainFrame": true,
            "frameId": format!("frame@{}", moment.tab), "frameUrl": self.url(&moment.url), "doctype": "html", "html": html,
            "viewport": {"width": moment.viewport.width, "height": moment.viewport.height},
            "timestamp": self.time(frame.at), "collectionTime": 0, "resourceOverrides": [],
        }}));
    }

    fn add_frame(&mut self, frame: &Frame) -> Option<()> {
        let picture = BASE64_STANDARD.decode(&frame.data).ok()?;
        let size = imagesize::blob_size(&picture).ok()?;
        let name = self.add_resource("jpeg", picture);
        self.events.push(json!({
            "type": "screencast-frame", "pageId": page_id(&frame.tab), "sha1": name,
            "width": size.width, "height": size.height, "timestamp": self.time(frame.at),
        }));
        Some(())
    }

    fn add_message(&mut self, message: &Message) {
        let (time, text) = (self.time(message.at), self.text(&message.text));
        let mut source = message
            .source
            .as_deref()
            .unwrap_or_default()
            .rsplitn(3, ':');
        let mut from_zero = || {
            source
                .next()
                .and_then(|number| number.parse::<u32>().ok())
                .map_or(0, |it| it.saturating_sub(1))
        };
        let (column, line) = (from_zero(), from_zero());
        let url = self.url(source.next().unwrap_or_default());
        self.events.push(if message.uncaught {
            let stack = format!("{text}\n    at {url}:{}:{}", line + 1, column + 1);
            let params = json!({"error": {"error": {"name": "Error", "message": text, "stack": stack}}});
            json!({"type": "event", "time": time, "class": "BrowserContext", "method": "pageError", "params": params})
        } else {
            let location = json!({"url": url, "lineNumber": line, "columnNumber": column});
            json!({"type": "console", "time": time, "messageType": message.level, "text": text, "location": location})
        });
    }

    fn add_exchange(&mut self, exchange: &Exchange) {
        let mut exchange = exchange.clone();
        if !self.keep_values && !matches!(exchange.sent, Body::Empty) {
            exchange.sent = Body::Missing("the trace was started without --values");
        }
        exchange.request["url"] = self.url(exchange.url()).into();
        for message in [&mut exchange.request, &mut exchange.response] {
            for (name, value) in message
                .get_mut("headers")
                .and_then(Value::as_object_mut)
                .into_iter()
                .flatten()
            {
                if ["referer", "location", ":path"].contains(&name.to_lowercase().as_str()) {
                    *value = self.url(value.as_str().unwrap_or_default()).into();
                }
            }
        }
        let mut entry = har::entry(&exchange, self.mask);
        (entry["pageref"], entry["_monotonicTime"]) = (
            page_id(&exchange.tab).into(),
            self.time(exchange.started).into(),
        );
        let body = match har::response_body(&exchange, self.mask, &mut entry["response"]["content"])
        {
            Body::Text(text) => Some(self.filter.text(&text).into_bytes()),
            Body::Binary(bytes) => Some(bytes.to_vec()),
            Body::Empty | Body::Missing(_) => None,
        };
        if let Some(body) = body {
            entry["response"]["content"]["_sha1"] = self.add_resource("dat", body).into();
        }
        self.network
            .push(json!({"type": "resource-snapshot", "snapshot": entry}));
    }

    fn zip(self) -> zip::result::ZipResult<Vec<u8>> {
        let lines = |events: &[Value]| {
            events
                .iter()
                .map(|event| format!("{event}\n"))
                .collect::<String>()
                .into_bytes()
        };
        let logs = [
            ("trace.trace".to_owned(), lines(&self.events)),
            ("trace.network".to_owned(), lines(&self.network)),
        ];
        let resources = self
            .resources
            .into_iter()
            .map(|(name, content)| (format!("resources/{name}"), content));
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in logs.into_iter().chain(resources) {
            let method = if name.ends_with(".jpeg") {
                CompressionMethod::Stored
            } else {
                CompressionMethod::Deflated
            };
            zip.start_file(
                name,
                SimpleFileOptions::default().compression_method(method),
            )?;
            zip.write_all(&content)?;
        }
        Ok(zip.finish()?.into_inner())
    }
}

impl Page<'_> {
    pub fn start_trace(&self, file: Option<PathBuf>, keep_values: bool) -> Result<()> {
        let first_request = self.traffic(|traffic| traffic.next_number())?;
        self.start_recording(Medium::Trace, file, || {
            let trace = Trace {
                film: TraceFrames::default(),
                began: now(),
                first_request,
                keep_values,
                steps: Vec::new(),
            };
            self.state().recordings.trace = Some(trace);
            Ok(())
        })
    }

    pub(in crate::page) fn trace_step(&self, step: &crate::security::StepLabel) {
        let state = &mut *self.state();
        let before = Moment::of(state);
        let Some(trace) = &mut state.recordings.trace else {
            return;
        };
        if trace.steps.len() == MOST_STEPS {
            trace.steps.remove(0);
            state.journal.warn(format!(
                "The trace dropped its oldest steps; it keeps {MOST_STEPS}"
            ));
        }
        let words = [
            vec![step.name.clone()],
            step.shown_arguments(trace.keep_values),
        ]
        .concat();
        trace.steps.push(Step {
            words,
            before,
            after: None,
            failure: None,
        });
    }

    pub(in crate::page) fn end_traced_step(&self, failure: Option<&Error>) {
        let state = &mut *self.state();
        let after = Moment::of(state);
        let Some(trace) = &mut state.recordings.trace else {
            return;
        };
        if let Some(step) = trace.steps.last_mut().filter(|step| step.after.is_none()) {
            (step.after, step.failure) = (Some(after), failure.cloned());
        }
        let tab = state.tabs.iter().find(|tab| tab.id == state.current);
        trace
            .film
            .follow(tab.map(|tab| tab.session.clone()), state.emulation.viewport);
    }

    /// The screencast lags, and what the page ended as is the frame that matters most.
    fn last_frame(&self) -> Option<Frame> {
        let reply = self.session().ok()?.send(Capture {
            format: "jpeg",
            quality: QUALITY,
        });
        let picture = self
            .deadline
            .wait_at_most(FRAME_PATIENCE.min(self.deadline.remaining() / 3), || {
                reply.poll()
            });
        let data = picture.ok()??.ok()?["data"].as_str()?.into();
        Some(Frame {
            tab: self.state().current.clone(),
            at: now(),
            data,
        })
    }

    pub(in crate::page) fn finish_trace(&self) -> Result<Vec<u8>> {
        let first = self
            .state()
            .recordings
            .trace
            .as_ref()
            .ok_or_else(|| Medium::Trace.not_running())?
            .first_request;
        self.warn_of_dropped(first)?;
        let (last_frame, exchanges) =
            (self.last_frame(), self.exchanges(|number| number >= first)?);
        let mut state = self.state();
        let mut trace = state
            .recordings
            .trace
            .take()
            .ok_or_else(|| Medium::Trace.not_running())?;
        let entered = if trace.keep_values {
            Entered::default()
        } else {
            state.recordings.entered.clone()
        };
        let (emulation, messages) = (
            state.emulation.clone(),
            state.console.messages(Level::Debug),
        );
        if state.console.dropped_since(trace.began) {
            state.journal.warn(
                "The trace lacks the oldest console messages, which the console had dropped".into(),
            );
        }
        drop(state);
        trace.film.follow(None, emulation.viewport);
        trace.film.frames.extend(last_frame);

        let viewport =
            json!({"width": emulation.viewport.width, "height": emulation.viewport.height});
        let context = json!({
            "version": 8, "type": "context-options", "origin": "library", "browserName": "chromium", "title": "browse",
            "platform": std::env::consts::OS, "sdkLanguage": "javascript", "wallTime": trace.began as u64, "monotonicTime": 1,
            "options": {"viewport": viewport, "deviceScaleFactor": emulation.scale, "isMobile": emulation.mobile},
        });
        let mut archive = Archive {
            began: trace.began,
            keep_values: trace.keep_values,
            mask: self.output().mask(),
            filter: entered.into_filter(),
            events: vec![context],
            network: Vec::new(),
            resources: Vec::new(),
            pictured: None,
        };
        trace
            .steps
            .iter()
            .enumerate()
            .for_each(|(index, step)| archive.add_step(index, step, &trace.film.frames));
        for frame in &trace.film.frames {
            archive.add_frame(frame);
        }
        messages
            .iter()
            .filter(|message| message.at >= trace.began)
            .for_each(|message| archive.add_message(message));
        exchanges
            .iter()
            .for_each(|exchange| archive.add_exchange(exchange));
        archive
            .zip()
            .map_err(|cause| Error::new(Code::IoError, format!("cannot pack the trace: {cause}")))
    }
}
