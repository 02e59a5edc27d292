//! A call's result, in few tokens.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use imagesize::ImageType;
use serde_json::Value;

use crate::engine::Response;
use crate::model::Image;

/// The most bytes of pictures in one answer: 5 MB in base64, which is the least that model APIs take.
const PICTURE_ROOM: usize = 3_750_000;

const READ_LESS: &str = "The text was cut. Read the rest in parts: `get text` with a target, or `snapshot` with selector or find.";

pub struct Answer {
    /// The result as the command line gives it. A success is without what the caller knows already.
    pub json: Value,
    pub images: Vec<Image>,
}

impl Answer {
    pub fn of(mut response: Response) -> Self {
        let (mut images, mut room) = (Vec::new(), PICTURE_ROOM);
        for bytes in std::mem::take(&mut response.pictures) {
            let Some(left) = room.checked_sub(bytes.len()) else {
                response.warn(vec![
                    "A picture was saved but is too large to show: give a max_size or a quality"
                        .into(),
                ]);
                continue;
            };
            room = left;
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
        let mut json = response.json().clone();
        images.extend(take_inline_pictures(&mut json));
        trim(&mut json);
        Self { json, images }
    }

    pub fn failed(&self) -> bool {
        self.json["success"] != true
    }
}

fn trim(json: &mut Value) {
    let Value::Object(fields) = json else { return };
    let is_visit = fields.get("value").is_some_and(|value| {
        ["url", "title"]
            .iter()
            .all(|key| value.get(key) == fields.get(*key))
    });
    let mut known = vec!["cmd"];
    if fields["success"] == true {
        known.extend(
            ["operation", "summary"]
                .into_iter()
                .chain(["url", "title"].into_iter().filter(|_| is_visit)),
        );
    }
    fields.retain(|key, _| !known.contains(&key.as_str()));
    if let Some(truncated) = fields.get_mut("truncated") {
        truncated["hint"] = READ_LESS.into();
    }
}

/// A data: URL is of no use as text. Gives the pictures of `screenshot --compact`, which come in no other way.
fn take_inline_pictures(result: &mut Value) -> Vec<Image> {
    let listed = result
        .get_mut("results")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    let mut images: Vec<_> = listed.flat_map(take_inline_pictures).collect();
    let (key, is_only_copy) = match result["cmd"].as_str() {
        Some("screenshot") => ("image", result["file"].is_null()),
        Some("analyze") => ("screenshot", false),
        _ => return images,
    };
    let url = result
        .get_mut("value")
        .and_then(|value| value.as_object_mut()?.shift_remove(key));
    images.extend(
        url.filter(|_| is_only_copy)
            .and_then(|url| Image::from_jpeg_url(url.as_str()?)),
    );
    images
}
