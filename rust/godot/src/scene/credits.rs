//! Who made a scene's music, avatars and motions.

use godot::prelude::*;
use odori_scene::format::Info;
use odori_scene::model::Meta;
use odori_scene::source::Kind;

use super::DanceScene;
use crate::convert::alive;
use crate::player::VmdPlayer;

// AnimLite's words, which the caption scene translates.
const UNKNOWN: &str = "不明";
const UNKNOWN_AUTHOR: &str = "作者不明";

impl DanceScene {
    pub(super) fn credits(&self) -> Array<VarDictionary> {
        let (mut credits, blank) = (Array::new(), Info::default());
        let loaded = self.content.loaded.as_deref();
        let stem = |kind, path: Option<&_>| Some(stem_of(&loaded?.asset(kind, path?)?.file_name));
        let audio = loaded.map(|loaded| &loaded.definition.audio);
        let own_music = || self.music.as_ref().map(|stream| stem_of(&stream.get_path().to_string()));
        let title = stem(Kind::Audio, audio.and_then(|audio| audio.path.as_ref())).or_else(own_music);
        let given = audio.map_or(&blank, |audio| &audio.info);
        if title.is_some() || *given != blank {
            credits.push(&entry("music", "", given, by(title.unwrap_or_default(), UNKNOWN_AUTHOR), None));
        }

        for mut player in self.players() {
            let own =
                self.content.dancers.iter().find(|dancer| alive::<VmdPlayer>(dancer.player).as_ref() == Some(&player));
            let given = own
                .and_then(|own| loaded?.definition.dancers.iter().find(|(name, _)| *name == own.name))
                .map(|found| &found.1);
            let (avatar_name, meta, motion_name) = player.bind_mut().provenance();
            let name = own.map_or(avatar_name, |own| own.name.clone());
            let of_model = match &meta {
                Some(meta) => Info {
                    caption: Some(meta.name.clone())
                        .filter(|name| !name.is_empty())
                        .or_else(|| stem(Kind::Model, given?.model.path.as_ref()))
                        .unwrap_or(name.clone()),
                    author: meta.authors.first().cloned().unwrap_or_default(),
                    url: meta.contact.clone(),
                    description: meta.copyright.clone(),
                },
                None => by(UNKNOWN.into(), UNKNOWN),
            };
            let of_motion = by(
                motion_name.map_or(UNKNOWN.into(), |name| stem_of(name.split(" + ").next().unwrap_or_default())),
                UNKNOWN_AUTHOR,
            );
            credits.push(&entry(
                "model",
                &name,
                given.map_or(&blank, |dancer| &dancer.model_info),
                of_model,
                meta.as_ref(),
            ));
            credits.push(&entry(
                "motion",
                &name,
                given.map_or(&blank, |dancer| &dancer.animation_info),
                of_motion,
                None,
            ));
        }
        credits
    }
}

fn by(caption: String, author: &str) -> Info {
    Info { caption, author: author.into(), ..Info::default() }
}

fn stem_of(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.rsplit_once('.').map_or(name, |name| name.0).into()
}

/// What the scene file says stands whole, unless it says nothing at all.
fn entry(kind: &str, dancer: &str, given: &Info, found: Info, meta: Option<&Meta>) -> VarDictionary {
    let Info { caption, author, url, description } = if *given == Info::default() { found } else { given.clone() };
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
    crate::convert::to_dictionary(&serde_json::json!({
        "kind": kind, "dancer": dancer, "caption": caption, "author": author, "url": url, "description": description, "license": licence,
    }))
}
