//! Turns a recording into the events and resources of a trace's archive.

use std::io::{Cursor, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::recording::{Frame, Moment, Trace, TracedStep, now};
use crate::error::{Code, Error, Result, shorten};
use crate::formats::body::Body;
use crate::formats::console::Message;
use crate::formats::exchange::Exchange;
use crate::formats::har;
use crate::security::entered_values::{Entered, Filter};
use crate::security::{Mask, Sensitivity, StepLabel, redact};

/// How long after a change the frame that shows it may arrive, in milliseconds.
const FRAME_LAG_MS: f64 = 150.0;

/// The maximum length of a step's joined arguments, in characters.
const MAX_ARGUMENTS_CHARS: usize = 2000;

/// The headers whose value is a URL, which may hold entered text.
const URL_HEADERS: [&str; 3] = ["referer", "location", ":path"];

impl Trace {
    /// Returns the trace as a ZIP archive, with secrets masked.
    pub fn into_zip(self, mask: &Mask) -> Result<Vec<u8>> {
        let context = self.context_options();
        let entered = if self.keep_values {
            Entered::default()
        } else {
            self.entered
        };
        let mut writer = TraceWriter {
            began: self.began,
            keep_values: self.keep_values,
            frames: &self.frames,
            mask,
            filter: entered.into_filter(),
            events: vec![context],
            network: Vec::new(),
            resources: Vec::new(),
            last_snapshot: None,
        };
        for (index, step) in self.steps.iter().enumerate() {
            writer.add_step(index, step);
        }
        for frame in &self.frames {
            writer.add_frame(frame);
        }
        for message in &self.messages {
            if message.at >= self.began {
                writer.add_message(message);
            }
        }
        for exchange in self.exchanges {
            writer.add_exchange(exchange);
        }
        writer
            .finish()
            .map_err(|cause| Error::new(Code::IoError, format!("cannot pack the trace: {cause}")))
    }

    /// Returns the first event of a trace, which describes the browser.
    fn context_options(&self) -> Value {
        json!({
            "version": 8,
            "type": "context-options",
            "origin": "library",
            "browserName": "chromium",
            "title": "browse",
            "platform": std::env::consts::OS,
            "sdkLanguage": "javascript",
            "wallTime": self.began as u64,
            "monotonicTime": 1,
            "options": {
                "viewport": viewport_json(self.viewport),
                "deviceScaleFactor": self.scale,
                "isMobile": self.mobile,
            },
        })
    }
}

/// Collects the files of a trace's archive.
struct TraceWriter<'a> {
    began: f64,
    keep_values: bool,
    frames: &'a [Frame],
    mask: &'a Mask,
    filter: Filter,
    /// The lines of `trace.trace`.
    events: Vec<Value>,
    /// The lines of `trace.network`.
    network: Vec<Value>,
    /// The name and content of each file under `resources/`.
    resources: Vec<(String, Vec<u8>)>,
    last_snapshot: Option<SnapshotImage>,
}

/// The image that a snapshot shows. Consecutive snapshots of one image share a single copy.
struct SnapshotImage {
    frame_index: usize,
    /// How many snapshots earlier the copy was written, or 0 if this snapshot holds it.
    snapshots_back: usize,
}

impl TraceWriter<'_> {
    /// Returns the milliseconds since the trace began, plus 1: the viewer reads 0 as "no time".
    fn time(&self, at: f64) -> f64 {
        (at - self.began).max(0.0) + 1.0
    }

    fn masked_text(&self, text: &str) -> String {
        self.filter.text(&self.mask.text(text))
    }

    fn masked_url(&self, url: &str) -> String {
        self.filter.url(&redact::url(&self.mask.text(url)))
    }

    /// Adds a file under `resources/` and returns its name.
    fn add_resource(&mut self, extension: &str, content: Vec<u8>) -> String {
        let name = format!("{}.{extension}", self.resources.len());
        self.resources.push((name.clone(), content));
        name
    }

    /// Returns a step's arguments as one masked line.
    fn masked_arguments(&self, label: &StepLabel) -> String {
        let mut arguments = Vec::new();
        let shown = label.shown_arguments(self.keep_values);
        for (argument, (_, sensitivity)) in shown.into_iter().zip(&label.arguments) {
            if *sensitivity == Sensitivity::Url || argument.starts_with("http") {
                arguments.push(self.masked_url(&argument));
            } else {
                arguments.push(self.masked_text(&argument));
            }
        }
        shorten(&arguments.join(" "), MAX_ARGUMENTS_CHARS)
    }

    /// Adds a step's start and end, and a snapshot of each.
    fn add_step(&mut self, index: usize, step: &TracedStep) {
        let id = format!("call@{index}");
        self.events.push(json!({
            "type": "before",
            "callId": id,
            "startTime": self.time(step.before.at),
            "pageId": page_id(&step.before.tab),
            // The viewer fills a title's braces from `params`, so the arguments, which may have
            // braces of their own, must not be in the title itself.
            "title": format!("{} {{args}}", step.label.name),
            "beforeSnapshot": format!("before@{id}"),
            "class": "Browse",
            "method": step.label.name,
            "params": {"args": self.masked_arguments(&step.label)},
        }));
        let mut end = json!({
            "type": "after",
            "callId": id,
            "endTime": self.time(step.after.as_ref().map_or_else(now, |after| after.at)),
            "afterSnapshot": format!("after@{id}"),
        });
        if let Some(error) = &step.failure {
            let message = self.filter.message(&self.mask.text(&error.message));
            end["error"] = json!({"name": error.code, "message": message});
        }
        self.events.push(end);
        self.add_snapshot(&id, "before", &step.before, step.before.at);
        match &step.after {
            Some(after) => self.add_snapshot(&id, "after", after, after.at + FRAME_LAG_MS),
            None => self.add_snapshot(&id, "after", &step.before, f64::MAX),
        }
    }

    /// Returns the index of a tab's last frame up to `latest`, or else of its first frame.
    fn frame_index(&self, tab: &str, latest: f64) -> Option<usize> {
        self.frames
            .iter()
            .rposition(|frame| frame.tab == tab && frame.at <= latest)
            .or_else(|| self.frames.iter().position(|frame| frame.tab == tab))
    }

    /// Adds a snapshot that shows the tab's last frame up to `latest`. The viewer's main pane
    /// shows only DOM snapshots, so this is a document whose only content is the image.
    fn add_snapshot(&mut self, id: &str, phase: &str, moment: &Moment, latest: f64) {
        let Some(frame_index) = self.frame_index(&moment.tab, latest) else {
            return;
        };
        let frame = &self.frames[frame_index];
        let snapshots_back = match &self.last_snapshot {
            Some(last) if last.frame_index == frame_index => last.snapshots_back + 1,
            _ => 0,
        };
        self.last_snapshot = Some(SnapshotImage {
            frame_index,
            snapshots_back,
        });
        let html = if snapshots_back == 0 {
            let source = format!("data:image/jpeg;base64,{}", frame.data);
            let image = json!(["IMG", {"src": source, "style": "display:block;width:100%"}]);
            json!(["HTML", {}, ["BODY", {"style": "margin:0"}, image]])
        } else {
            // This refers to a node of an earlier snapshot. Children are numbered before their
            // parents, so the root is number 2.
            json!([[snapshots_back, 2]])
        };
        let snapshot = json!({
            "callId": id,
            "snapshotName": format!("{phase}@{id}"),
            "pageId": page_id(&moment.tab),
            "isMainFrame": true,
            "frameId": format!("frame@{}", moment.tab),
            "frameUrl": self.masked_url(&moment.url),
            "doctype": "html",
            "html": html,
            "viewport": viewport_json(moment.viewport),
            "timestamp": self.time(frame.at),
            "collectionTime": 0,
            "resourceOverrides": [],
        });
        self.events
            .push(json!({"type": "frame-snapshot", "snapshot": snapshot}));
    }

    /// Adds a frame to the viewer's filmstrip, unless it is not a readable image.
    fn add_frame(&mut self, frame: &Frame) {
        let Ok(image) = BASE64_STANDARD.decode(&frame.data) else {
            return;
        };
        let Ok(size) = imagesize::blob_size(&image) else {
            return;
        };
        let name = self.add_resource("jpeg", image);
        self.events.push(json!({
            "type": "screencast-frame",
            "pageId": page_id(&frame.tab),
            "sha1": name,
            "width": size.width,
            "height": size.height,
            "timestamp": self.time(frame.at),
        }));
    }

    fn add_message(&mut self, message: &Message) {
        let time = self.time(message.at);
        let text = self.masked_text(&message.text);
        let mut source = message
            .source
            .as_deref()
            .unwrap_or_default()
            .rsplitn(3, ':');
        let column = zero_based(source.next());
        let line = zero_based(source.next());
        let url = self.masked_url(source.next().unwrap_or_default());
        if message.uncaught {
            let stack = format!("{text}\n    at {url}:{}:{}", line + 1, column + 1);
            self.events.push(json!({
                "type": "event",
                "time": time,
                "class": "BrowserContext",
                "method": "pageError",
                "params": {"error": {"error": {"name": "Error", "message": text, "stack": stack}}},
            }));
        } else {
            self.events.push(json!({
                "type": "console",
                "time": time,
                "messageType": message.level,
                "text": text,
                "location": {"url": url, "lineNumber": line, "columnNumber": column},
            }));
        }
    }

    fn add_exchange(&mut self, mut exchange: Exchange) {
        if !self.keep_values && !matches!(exchange.sent, Body::Empty) {
            exchange.sent = Body::Missing("the trace was started without --values");
        }
        exchange.request["url"] = self.masked_url(exchange.url()).into();
        self.mask_url_headers(&mut exchange.request);
        self.mask_url_headers(&mut exchange.response);

        let mut entry = har::entry(&exchange, self.mask);
        entry["pageref"] = page_id(&exchange.tab).into();
        entry["_monotonicTime"] = self.time(exchange.started).into();
        let content = &mut entry["response"]["content"];
        let body = match har::response_body(&exchange, self.mask, content) {
            Body::Text(text) => Some(self.filter.text(&text).into_bytes()),
            Body::Binary(bytes) => Some(bytes.to_vec()),
            Body::Empty | Body::Missing(_) => None,
        };
        if let Some(body) = body {
            content["_sha1"] = self.add_resource("dat", body).into();
        }
        self.network
            .push(json!({"type": "resource-snapshot", "snapshot": entry}));
    }

    /// Masks the URLs among the headers of a request or a response.
    fn mask_url_headers(&self, message: &mut Value) {
        let Some(Value::Object(headers)) = message.get_mut("headers") else {
            return;
        };
        for (name, value) in headers {
            if URL_HEADERS.contains(&name.to_lowercase().as_str()) {
                *value = self.masked_url(value.as_str().unwrap_or_default()).into();
            }
        }
    }

    /// Returns the ZIP archive.
    fn finish(self) -> ZipResult<Vec<u8>> {
        let deflated = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, events) in [
            ("trace.trace", self.events),
            ("trace.network", self.network),
        ] {
            let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
            zip.start_file(name, deflated)?;
            zip.write_all(lines.as_bytes())?;
        }
        for (name, content) in self.resources {
            let options = if name.ends_with(".jpeg") {
                stored
            } else {
                deflated
            };
            zip.start_file(format!("resources/{name}"), options)?;
            zip.write_all(&content)?;
        }
        Ok(zip.finish()?.into_inner())
    }
}

fn page_id(tab: &str) -> String {
    format!("page@{}", tab.to_lowercase())
}

fn viewport_json((width, height): (u32, u32)) -> Value {
    json!({"width": width, "height": height})
}

/// Converts a line or column number that counts from 1 to one that counts from 0.
fn zero_based(number: Option<&str>) -> u32 {
    let number = number.and_then(|number| number.parse::<u32>().ok());
    number.map_or(0, |number| number.saturating_sub(1))
}
