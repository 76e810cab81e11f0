//! Decodes the images of Odori's glTF loads, with the mipmaps that Godot's run-time importer leaves out.
//!
//! Making them here, before an image becomes a texture, saves reading it back from the GPU.

use std::sync::Mutex;

use godot::classes::{GltfDocument, GltfState, IGltfDocumentExtension, Image, Texture2D};
use godot::global::Error;
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::progress;

use crate::convert::{alive, is_editor};

/// Metadata that marks a `GltfState` as one of Odori's. The extension is registered for the user's loads too.
const META: &str = "odori_mipmaps";

static REGISTERED: Mutex<Option<InstanceId>> = Mutex::new(None);

pub fn register() {
    let decoder = OdoriImageDecoder::new_gd();
    *lock(&REGISTERED) = Some(decoder.instance_id());
    GltfDocument::register_gltf_document_extension_ex(&decoder).first_priority(true).done();
}

pub fn unregister() {
    if let Some(decoder) = alive::<OdoriImageDecoder>(lock(&REGISTERED).take()) {
        GltfDocument::unregister_gltf_document_extension(&decoder);
    }
}

pub fn make_mipmaps(state: &mut Gd<GltfState>) {
    state.set_meta(META, &true.to_variant());
}

/// The indices of the images that no decoder could read.
pub fn undecoded(state: &Gd<GltfState>) -> Vec<usize> {
    let images = state.get_images().upcast_any_array();
    (0..images.len()).filter(|&number| images.at(number).try_to::<Gd<Texture2D>>().is_err()).collect()
}

/// Images take about half of a model's load, and its meshes come after the last.
fn report_next_image(state: &Gd<GltfState>) {
    let count = state.get_json().get_or_nil("images").try_to::<AnyArray>().map_or(0, |images| images.len());
    let begun = state.get_images().len() + 1;
    progress::stage(if begun < count { 0.1 + 0.5 * begun as f32 / count as f32 } else { 0.75 });
}

#[derive(GodotClass)]
#[class(base = GltfDocumentExtension, init, tool, internal)]
struct OdoriImageDecoder;

// These methods do not borrow the decoder, because loads on other threads call the same object.
#[godot_api]
impl IGltfDocumentExtension for OdoriImageDecoder {
    #[func(gd_self)]
    fn import_preflight(_: Gd<Self>, state: Option<Gd<GltfState>>, extensions: PackedStringArray) -> Error {
        // The editor's imports through godot-vrm lack mipmaps too.
        let is_imported_vrm = is_editor() && (extensions.contains("VRM") || extensions.contains("VRMC_vrm"));
        if is_imported_vrm || state.is_some_and(|state| state.has_meta(META)) { Error::OK } else { Error::ERR_SKIP }
    }

    /// An image that is left empty goes on to Godot's own decoders.
    #[func(gd_self)]
    fn parse_image_data(
        _: Gd<Self>,
        state: Option<Gd<GltfState>>,
        data: PackedByteArray,
        mime_type: GString,
        image: Option<Gd<Image>>,
    ) -> Error {
        let Some(mut image) = image else { return Error::OK };
        if let Some(state) = state.filter(|state| state.has_meta(META)) {
            report_next_image(&state);
        }
        let decoded = match mime_type.to_string().as_str() {
            "image/png" => image.load_png_from_buffer(&data),
            "image/jpeg" => image.load_jpg_from_buffer(&data),
            "image/webp" => image.load_webp_from_buffer(&data),
            _ => Error::ERR_SKIP,
        };
        if decoded == Error::OK {
            image.generate_mipmaps();
        }
        Error::OK
    }
}
