//! Lists packs on a worker, for `ModelCache`.

use godot::global::Error;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::pack::{Item, Pack};
use odori_scene::source::{FindError, Role, without_secrets};
use serde_json::{Value, json};

use super::Task;
use crate::convert::to_dictionary;
use crate::problems;

/// The keys of a listing.
const LISTS: [(&str, Role); 10] = [
    ("scenes", Role::Scene),
    ("avatars", Role::Avatar),
    ("stages", Role::Stage),
    ("props", Role::Prop),
    ("dances", Role::Dance),
    ("poses", Role::Pose),
    ("faces", Role::Face),
    ("cameras", Role::Camera),
    ("lights", Role::Light),
    ("music", Role::Music),
];

pub struct Listing {
    pub path: GString,
    /// `None` once it is cancelled.
    task: Option<Task<Result<Pack, FindError>>>,
}

impl Listing {
    pub fn start(path: GString, zip_password: &GString) -> Self {
        let (finder, wanted) = (super::finder(&"res://".into(), zip_password), path.to_string());
        Self { path, task: Some(Task::start(move |cancel| Pack::list(&mut finder(cancel), &wanted))) }
    }

    pub fn cancel(&mut self) {
        self.task = None;
    }

    pub fn take(&mut self) -> Option<VarDictionary> {
        let outcome = match &mut self.task {
            Some(task) => {
                Some(task.take()?.unwrap_or_else(|_| Err(FindError::Failed("its worker thread failed".into()))))
            }
            None => None,
        };
        let (pack, error) = match outcome {
            None => (Pack::default(), Error::ERR_SKIP),
            Some(Ok(pack)) => (pack, Error::OK),
            Some(Err(error)) => {
                let problem = Problem::error(without_secrets(&self.path.to_string()), error.cause());
                (Pack { problems: vec![problem], ..Pack::default() }, super::error_of(&error))
            }
        };
        let entry =
            |item: &Item| json!({ "name": pack.label(item), "path": item.address.to_path(), "length": item.length });
        let usable = |role| pack.with_role(role).filter(|item| item.fault.is_none()).map(entry).collect::<Value>();
        let mut contents: Value = LISTS.into_iter().map(|(key, role)| (key, usable(role))).collect();
        contents["readme"] = pack.readme().into();
        contents["needs_avatar"] = pack.needs_avatar().into();
        let mut contents = to_dictionary(&contents);
        contents.set("error", error.ord());
        contents.set("problems", &problems::to_array(&pack.all_problems()));
        Some(contents)
    }
}
