//! Gives Godot's glTF importer the images that have been compiled, and mipmaps for any that it decodes itself.

use std::sync::Mutex;

use godot::classes::{GltfDocument, GltfState, IGltfDocumentExtension, Image, Texture2D};
use godot::global::Error;
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::texture::ImageFormat;

use crate::assets::textures;
use crate::convert::{alive, is_editor, meta_of};

/// Metadata with a `GltfState`'s compiled images. The extension is registered for the user's loads too, which lack it.
const META: &str = "odori_images";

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

/// `images` are in the file's order, and have null for each that is left to Godot.
pub fn provide(state: &mut Gd<GltfState>, images: &VarArray) {
    state.set_meta(META, &images.to_variant());
}

/// The indices of the images that no decoder could read.
pub fn undecoded(state: &Gd<GltfState>) -> Vec<usize> {
    let images = state.get_images().upcast_any_array();
    (0..images.len()).filter(|&number| images.at(number).try_to::<Gd<Texture2D>>().is_err()).collect()
}

/// The importer asks for the images in order, so the next is the first that it does not have yet.
fn next_compiled(state: &Gd<GltfState>) -> Option<Gd<Image>> {
    meta_of::<VarArray>(state, META)?.get(state.get_images().len())?.try_to().ok()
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
        _mime_type: GString,
        image: Option<Gd<Image>>,
    ) -> Error {
        let Some(mut image) = image else { return Error::OK };
        if let Some(compiled) = state.as_ref().and_then(next_compiled) {
            image.copy_from(&compiled);
        } else if let Some(decoded) = ImageFormat::of(data.as_slice()).and_then(|format| textures::load(format, &data))
        {
            image.copy_from(&decoded);
            image.generate_mipmaps();
        }
        Error::OK
    }
}
