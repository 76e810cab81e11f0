//! Embeds every file that a glTF refers to in its binary chunk, so that the engine never opens an untrusted path.

use base64::Engine;
use imagesize::ImageType;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::container::Gltf;
use super::{index, items, push};
use crate::limits::{Limits, too_large};

type ReadBeside<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

/// A 1×1 white PNG, in place of an image that cannot be used.
const BLANK: &str =
    "data:;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR42mP4//8/AAX+Av4zEpUUAAAAAElFTkSuQmCC";
/// Each image costs a texture and perhaps a reported problem, however small it is.
const MAX_IMAGES: usize = 4096;
/// RGBA with mipmaps.
const BYTES_PER_PIXEL: f64 = 4.0 * 4.0 / 3.0;

/// Embeds the external buffers and points every buffer view into the binary chunk. Fails if a view is out of bounds.
pub fn buffers(gltf: &mut Gltf, limits: &Limits, read_beside: ReadBeside) -> Result<(), String> {
    let own_size = gltf.binary.len();
    let mut spans = Vec::new();
    for (number, buffer) in items(&gltf.json["buffers"]).to_vec().iter().enumerate() {
        spans.push(match buffer["uri"].as_str() {
            Some(uri) => {
                let bytes = read_uri(uri, read_beside).map_err(|cause| format!("buffers[{number}]: {cause}"))?;
                (append(gltf, &bytes, limits)?, bytes.len())
            }
            None => (0, own_size),
        });
    }
    for (number, view) in
        gltf.json.get_mut("bufferViews").and_then(Value::as_array_mut).into_iter().flatten().enumerate()
    {
        let offset = index(&view["byteOffset"]).unwrap_or(0);
        let end = index(&view["byteLength"]).and_then(|length| length.checked_add(offset));
        let span = index(&view["buffer"]).and_then(|buffer| spans.get(buffer));
        let Some((start, _)) = span.filter(|(_, size)| end.is_some_and(|end| end <= *size)) else {
            return Err(format!("bufferViews[{number}] lies outside its buffer; the file is cut short or damaged"));
        };
        view["buffer"] = 0.into();
        view["byteOffset"] = (start + offset).into();
    }
    Ok(())
}

/// Embeds the images. One that is missing, damaged or too large becomes blank.
pub fn images(
    gltf: &mut Gltf,
    limits: &Limits,
    read_beside: ReadBeside,
    losses: &mut Vec<String>,
) -> Result<(), String> {
    if items(&gltf.json["images"]).len() > MAX_IMAGES {
        return Err(format!("it has more than {MAX_IMAGES} images, far more than any real model"));
    }
    give_textures_images(&mut gltf.json, losses);
    let mut total = 0;
    for number in 0..items(&gltf.json["images"]).len() {
        let image = gltf.json["images"][number].take();
        let mut embedded = |uri| {
            let bytes = read_uri(uri, read_beside)?;
            add_view(gltf, &bytes, limits)
        };
        let view = match image["uri"].as_str() {
            Some(uri) => embedded(uri),
            None => index(&image["bufferView"]).ok_or_else(|| "it has no data".into()),
        };
        let (view, mime, pixels) = match view.and_then(|view| measure(gltf, view, limits)) {
            Ok(measured) => measured,
            Err(cause) => {
                losses.push(format!("images[{number}] is left blank: {cause}"));
                (add_view(gltf, &read_uri(BLANK, read_beside)?, limits)?, "image/png", 1)
            }
        };
        let name = image["name"].as_str().map_or_else(|| number.to_string(), str::to_owned);
        gltf.json["images"][number] = json!({ "name": name, "bufferView": view, "mimeType": mime });
        total += pixels as u64;
    }
    check_total_pixels(total, limits)
}

/// A few kilobytes of PNG can unpack to any size.
pub fn check_total_pixels(pixels: u64, limits: &Limits) -> Result<(), String> {
    if (pixels as f64 * BYTES_PER_PIXEL) as u64 / 2 > limits.inflated_bytes {
        return Err(format!("with its textures unpacked {}", too_large(limits.inflated_bytes, "inflated_size_mb")));
    }
    Ok(())
}

/// Godot refuses a whole file for one texture without an image, which glTF allows. An extension may name the image.
fn give_textures_images(json: &mut Value, losses: &mut Vec<String>) {
    let count = items(&json["images"]).len();
    let has_image = |holder: &Value| index(&holder["source"]).is_some_and(|source| source < count);
    let mut bare = Vec::new();
    for (number, texture) in items(&json["textures"]).iter().enumerate().filter(|(_, texture)| texture.is_object()) {
        let mut extensions = texture["extensions"].as_object().into_iter().flat_map(|all| all.values());
        if !has_image(texture) && !extensions.any(has_image) {
            bare.push(number);
        }
    }
    if let Some(first) = bare.first() {
        losses.push(format!("textures[{first}] is left blank: it names no image of the file"));
        let blank = push(json, "images", json!({ "uri": BLANK }));
        for number in bare {
            json["textures"][number]["source"] = blank.into();
        }
    }
}

fn measure(gltf: &Gltf, view: usize, limits: &Limits) -> Result<(usize, &'static str, usize), String> {
    let bytes = gltf.view(view).ok_or("it has no data")?;
    let mime = match imagesize::image_type(bytes) {
        Ok(ImageType::Png) => "image/png",
        Ok(ImageType::Jpeg) => "image/jpeg",
        Ok(ImageType::Webp) => "image/webp",
        Ok(ImageType::Ktx2) => "image/ktx2",
        _ => return Err("it is not a PNG, JPEG, WebP or KTX2 image".into()),
    };
    Ok((view, mime, checked_pixels(bytes, limits)?))
}

/// The number of pixels that an image's header announces, if that is within the limit.
pub fn checked_pixels(bytes: &[u8], limits: &Limits) -> Result<usize, String> {
    let size = imagesize::blob_size(bytes).map_err(|_| "its header is damaged")?;
    if size.width.max(size.height) > limits.texture_size {
        let (width, height, limit) = (size.width, size.height, limits.texture_size);
        return Err(format!("it is {width}×{height}, over the limit of {limit} set by odori/limits/texture_size"));
    }
    Ok(size.width * size.height)
}

fn add_view(gltf: &mut Gltf, bytes: &[u8], limits: &Limits) -> Result<usize, String> {
    let view = json!({ "buffer": 0, "byteOffset": append(gltf, bytes, limits)?, "byteLength": bytes.len() });
    Ok(push(&mut gltf.json, "bufferViews", view))
}

fn append(gltf: &mut Gltf, bytes: &[u8], limits: &Limits) -> Result<usize, String> {
    if (gltf.binary.len() + bytes.len()) as u64 > limits.inflated_bytes {
        return Err(format!("with the files that it names {}", too_large(limits.inflated_bytes, "inflated_size_mb")));
    }
    Ok(gltf.append(bytes))
}

fn read_uri(uri: &str, read_beside: ReadBeside) -> Result<Vec<u8>, String> {
    match uri.strip_prefix("data:") {
        Some(data) => {
            let text = data.split_once(";base64,").ok_or("its data URI is not base64")?.1;
            base64::prelude::BASE64_STANDARD.decode(text).map_err(|error| format!("its data URI is damaged: {error}"))
        }
        None if uri.contains("://") => read_beside(uri),
        None => read_beside(&percent_decode_str(uri).decode_utf8_lossy()),
    }
}

impl Gltf {
    pub fn view(&self, view: usize) -> Option<&[u8]> {
        let view = &self.json["bufferViews"][view];
        self.binary.get(index(&view["byteOffset"])?..)?.get(..index(&view["byteLength"])?)
    }
}
