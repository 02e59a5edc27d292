//! What a tool call returns: the call's result in fewer tokens, with its pictures set apart.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use imagesize::ImageType;
use serde_json::{Value, json};

use crate::engine::Response;
use crate::model::Image;

/// The most bytes of pictures in one output. That is 5 MB in base64, the lowest limit among model
/// APIs.
const MAX_IMAGE_BYTES: usize = 3_750_000;

const IMAGE_TOO_LARGE: &str =
    "A picture was saved but is too large to show: give a max_size or a quality";

/// Added to a result that was cut, because a model cannot read the file that holds all of it.
const TRUNCATED_HINT: &str = "The text was cut. Read the rest in parts: `get text` with a target, \
    or `snapshot` with selector or find.";

pub struct ToolOutput {
    pub success: bool,
    /// The result as the command line prints it, without what the caller knows already.
    pub json: Value,
    pub images: Vec<Image>,
}

impl ToolOutput {
    pub fn new(mut response: Response) -> Self {
        let mut images = take_saved_images(&mut response);
        for url in response.take_inline_pictures() {
            images.extend(Image::from_jpeg_url(&url));
        }
        Self {
            success: response.error().is_none(),
            json: response.into_brief_json(TRUNCATED_HINT),
            images,
        }
    }

    /// Joins the outputs of steps that ran one by one. Only the last keeps its URL and title.
    pub fn of_list(outputs: Vec<Self>, success: bool) -> Self {
        let count = outputs.len();
        let mut results = Vec::new();
        let mut images = Vec::new();
        for (index, mut output) in outputs.into_iter().enumerate() {
            if index + 1 < count
                && let Value::Object(fields) = &mut output.json
            {
                fields.shift_remove("url");
                fields.shift_remove("title");
            }
            results.push(output.json);
            images.extend(output.images);
        }
        Self {
            success,
            json: json!({"success": success, "results": results}),
            images,
        }
    }
}

/// Takes the pictures that the steps saved to files, as many as fit. Warns of the others.
fn take_saved_images(response: &mut Response) -> Vec<Image> {
    let mut images = Vec::new();
    let mut bytes_left = MAX_IMAGE_BYTES;
    for bytes in std::mem::take(&mut response.pictures) {
        if bytes.len() > bytes_left {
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
