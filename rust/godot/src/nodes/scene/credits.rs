//! Who made a scene's music, models and motions.

use std::collections::HashMap;

use godot::classes::AudioStream;
use godot::prelude::*;
use odori_motion::avatar::Meta;
use odori_motion::runtime::{DancerId, SceneId};
use odori_scene::format::{self, Info, ScenePath};
use odori_scene::source::Kind;

use super::files::{Loaded, item};
use crate::assets::loading::Item;
use crate::convert::to_dictionary;
use crate::server::{self, avatars, players};

// AnimLite's words, which the caption scene translates.
const UNKNOWN: &str = "不明";
const UNKNOWN_AUTHOR: &str = "作者不明";

/// Returns a scene's credits. `music` is the value of the scene node's `music` property.
pub fn of_scene(scene: SceneId, loaded: Option<&Loaded>, music: Option<Gd<AudioStream>>) -> Array<VarDictionary> {
    let (mut credits, blank) = (Array::new(), Info::default());
    let audio = loaded.map(|loaded| &loaded.definition.audio);
    let title = file_stem(loaded, Kind::Audio, audio.and_then(|audio| audio.path.as_ref()));
    let title = title.or_else(|| Some(stem_of(&music?.get_path().to_string())));
    let given = audio.map_or(&blank, |audio| &audio.info);
    if title.is_some() || *given != blank {
        credits.push(&entry("music", "", given, by(title.unwrap_or_default(), UNKNOWN_AUTHOR), None));
    }

    let dancers = loaded.iter().flat_map(|loaded| &loaded.definition.dancers);
    let by_name: HashMap<_, _> = dancers.map(|(name, dancer)| (name, dancer)).collect();
    for id in server::with(|server| server.dancers_of(scene)) {
        let name = server::with(|server| {
            let is_from_file = server.players.get(id)?.model_name.is_some();
            Some(server.runtime.dancer(id).filter(|_| is_from_file)?.name_in_scene.clone())
        });
        let given = name.as_ref().and_then(|name| by_name.get(name).copied());
        credits.extend(of_dancer(id, name, given, loaded));
    }
    if let Some(loaded) = loaded {
        let stages = loaded.definition.backgrounds.iter().map(|(_, model)| model);
        let attachments = loaded.definition.dancers.iter().flat_map(|(_, dancer)| &dancer.attachments);
        let scenery = stages.chain(attachments.map(|(_, attachment)| &attachment.model));
        credits.extend(scenery.filter_map(|model| of_mmd_scenery(model.path.as_ref()?, loaded)));
    }
    credits
}

/// The credit for a stage or an attachment that is a PMX or PMD.
fn of_mmd_scenery(path: &ScenePath, loaded: &Loaded) -> Option<VarDictionary> {
    let Item::Model(model) = item(loaded, Kind::Model, path)? else { return None };
    let meta = model.asset.as_ref().filter(|asset| asset.mmd().is_some())?.description().meta.as_ref()?;
    let found = from_meta(meta, file_stem(Some(loaded), Kind::Model, Some(path))?);
    Some(entry("model", "", &Info::default(), found, Some(meta)))
}

/// `caption` stands in for a name that the model lacks.
fn from_meta(meta: &Meta, caption: String) -> Info {
    Info {
        caption: if meta.name.is_empty() { caption } else { meta.name.clone() },
        author: meta.authors.first().cloned().unwrap_or_default(),
        url: meta.contact.clone(),
        description: meta.copyright.clone(),
        readme: String::new(),
    }
}

/// The credits for a dancer's model and motion. `name` and `given` are `None` for a player that was placed as a node.
fn of_dancer(
    id: DancerId,
    name: Option<String>,
    given: Option<&format::Dancer>,
    loaded: Option<&Loaded>,
) -> [VarDictionary; 2] {
    let (avatar, blank) = (avatars::get(id), Info::default());
    let name = name.or_else(|| Some(avatar.as_ref()?.root.get_name().to_string())).unwrap_or_default();
    let meta = avatar.as_ref().and_then(|avatar| avatar.asset.description().meta.as_ref());
    let of_model = match meta {
        Some(meta) => {
            let stem = file_stem(loaded, Kind::Model, given.and_then(|dancer| dancer.model.path.as_ref()));
            from_meta(meta, stem.unwrap_or(name.clone()))
        }
        None => by(UNKNOWN.into(), UNKNOWN),
    };
    let motion = players::read(id, |playback| Some(stem_of(playback.motion(0)?.name.split(" + ").next()?)));
    let of_motion = by(motion.unwrap_or(UNKNOWN.into()), UNKNOWN_AUTHOR);
    [
        entry("model", &name, given.map_or(&blank, |dancer| &dancer.model_info), of_model, meta),
        entry("motion", &name, given.map_or(&blank, |dancer| &dancer.animation_info), of_motion, None),
    ]
}

fn file_stem(loaded: Option<&Loaded>, kind: Kind, path: Option<&ScenePath>) -> Option<String> {
    Some(stem_of(&loaded?.asset(kind, path?)?.file_name))
}

fn by(caption: String, author: &str) -> Info {
    Info { caption, author: author.into(), ..Info::default() }
}

fn stem_of(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.rsplit_once('.').map_or(name, |name| name.0).into()
}

/// Builds one credit. It uses the scene file's info as it is, and falls back on `found` only if that is entirely blank.
/// A readme follows either.
fn entry(kind: &str, dancer: &str, given: &Info, found: Info, meta: Option<&Meta>) -> VarDictionary {
    let is_blank = [&given.caption, &given.author, &given.url, &given.description].iter().all(|text| text.is_empty());
    let Info { caption, author, url, description, .. } = if is_blank { found } else { given.clone() };
    let paragraphs: Vec<_> =
        [description.as_str(), &given.readme].into_iter().filter(|text| !text.is_empty()).collect();
    let description = paragraphs.join("\n\n");
    let licence = meta.map_or(serde_json::json!({}), |meta| {
        serde_json::json!({
            "name": meta.licence_name,
            "url": meta.licence_url,
            "avatar_permission": meta.avatar_permission,
            "commercial_usage": meta.commercial_usage,
            "requires_credit": meta.requires_credit,
            "allows_redistribution": meta.allows_redistribution,
        })
    });
    to_dictionary(&serde_json::json!({
        "kind": kind, "dancer": dancer, "caption": caption, "author": author, "url": url, "description": description, "license": licence,
    }))
}
