//! What a tool call returns: the call's result in fewer tokens, with its pictures set apart.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use imagesize::ImageType;
use serde_json::{Value, json};

use super::ceiling::Ceiling;
use super::shrink::shrink;
use crate::engine::Response;
use crate::model::Image;

/// The most bytes of pictures in one output. That is 5 MB in base64, the lowest limit among model
/// APIs.
const MAX_IMAGE_BYTES: usize = 3_750_000;

/// The longest side of a picture that Claude takes. A longer one fails every later request of the
/// client's conversation.
const MAX_IMAGE_SIDE: usize = 8000;

/// The most pictures in one output. Each costs a model over a thousand tokens.
const MAX_IMAGES: usize = 10;

const IMAGE_TOO_LARGE: &str =
    "A picture was saved but is too large to show: give a max_size or a quality";

const OLD_SNAPSHOT: &str = "(An old snapshot, left out.)";

/// The size in bytes of an output's summary.
const SUMMARY_BYTES: usize = 900;

/// Added to a result that was cut, because a model cannot read the file that holds all of it.
const TRUNCATED_HINT: &str = "The text was cut. Read the rest in parts: `get text` with a target, \
    or `snapshot` with selector or find.";

pub struct ToolOutput {
    pub success: bool,
    /// The result as the command line prints it, without what the caller knows already.
    pub json: Value,
    pub images: Vec<Image>,
    /// JSON pointers to the places in `json` that may hold a snapshot.
    snapshot_pointers: Vec<String>,
}

impl ToolOutput {
    pub fn new(mut response: Response) -> Self {
        let mut images = take_saved_images(&mut response);
        for url in response.take_inline_pictures() {
            images.extend(Image::from_jpeg_url(&url));
        }
        Self {
            success: response.error().is_none(),
            snapshot_pointers: response.snapshot_pointers(),
            json: response.into_brief_json(TRUNCATED_HINT),
            images,
        }
    }

    /// Joins the outputs of steps that ran one by one. Only the last keeps its URL and title.
    pub fn of_list(outputs: Vec<Self>, success: bool) -> Self {
        let count = outputs.len();
        let mut results = Vec::new();
        let mut images = Vec::new();
        let mut snapshot_pointers = Vec::new();
        for (index, mut output) in outputs.into_iter().enumerate() {
            if index + 1 < count
                && let Value::Object(fields) = &mut output.json
            {
                fields.shift_remove("url");
                fields.shift_remove("title");
            }
            for pointer in output.snapshot_pointers {
                snapshot_pointers.push(format!("/results/{index}{pointer}"));
            }
            results.push(output.json);
            images.extend(output.images);
        }
        Self {
            success,
            json: json!({"success": success, "results": results}),
            images,
            snapshot_pointers,
        }
    }

    /// Cuts the output to what a client or a model can take.
    pub fn limit(&mut self, ceiling: &Ceiling) {
        self.limit_images();
        let step_count = |json: &Value| json["results"].as_array().map(Vec::len);
        let steps_before = step_count(&self.json);
        ceiling.apply(&mut self.json);
        if step_count(&self.json) != steps_before {
            self.snapshot_pointers
                .retain(|pointer| !pointer.starts_with("/results/"));
        }
    }

    /// Keeps the last pictures, as many as fit.
    fn limit_images(&mut self) {
        let given = self.images.len();
        let bytes = |images: &[Image]| -> usize {
            images.iter().map(|image| image.base64.len() / 4 * 3).sum()
        };
        while self.images.len() > MAX_IMAGES || bytes(&self.images) > MAX_IMAGE_BYTES {
            self.images.remove(0);
        }
        let shown = self.images.len();
        if shown < given {
            let warning = format!("Only the last {shown} of {given} pictures are shown");
            match &mut self.json["warnings"] {
                Value::Array(warnings) => warnings.push(warning.into()),
                absent => *absent = json!([warning]),
            }
        }
    }

    /// Returns the JSON with a note in place of each snapshot, or `None` if it has none.
    pub fn without_snapshots(&self) -> Option<Value> {
        let mut json = self.json.clone();
        for pointer in &self.snapshot_pointers {
            if let Some(Value::String(snapshot)) = json.pointer_mut(pointer) {
                *snapshot = OLD_SNAPSHOT.into();
            }
        }
        (json != self.json).then_some(json)
    }

    /// Returns the JSON cut to a few lines, which still say what was done.
    pub fn summary(&self) -> Value {
        let mut json = self
            .without_snapshots()
            .unwrap_or_else(|| self.json.clone());
        if let Value::Object(fields) = &mut json {
            fields.retain(|key, _| !["hint", "candidates", "truncated"].contains(&key.as_str()));
        }
        shrink(&mut json, SUMMARY_BYTES);
        json
    }
}

/// Takes the pictures that the steps saved to files, as many as fit. Warns of the others.
fn take_saved_images(response: &mut Response) -> Vec<Image> {
    let mut images = Vec::new();
    let mut bytes_left = MAX_IMAGE_BYTES;
    for bytes in std::mem::take(&mut response.pictures) {
        let side = imagesize::blob_size(&bytes).map_or(0, |size| size.width.max(size.height));
        if bytes.len() > bytes_left || side > MAX_IMAGE_SIDE {
            response.warn(vec![IMAGE_TOO_LARGE.into()]);
            continue;
        }
        bytes_left -= bytes.len();
        let media_type = match imagesize::image_type(&bytes) {
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Webp) => "image/webp",
            _ => "image/png",
        };
        images.push(Image {
            media_type,
            base64: BASE64_STANDARD.encode(bytes),
        });
    }
    images
}
