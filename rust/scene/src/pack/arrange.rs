//! Writes the layer that several packs make together.

use odori_motion::problem::{Problem, Severity, listed};
use odori_motion::{FRAMES_PER_SECOND, METRES_PER_UNIT};
use serde_json::{Map, Value, json};

use super::choose::{Choice, is_loose, is_near};
use super::{Item, Pack, readmes};
use crate::source::{Finder, Role};

/// In metres.
const DANCER_SPACING: f32 = 1.2;
/// Dances that start this far apart, in metres, have a formation of their own.
const OWN_SPACING: f32 = 0.3;

/// The names that the layers before the packs have used.
pub struct Earlier {
    pub dancers: Vec<String>,
    pub backgrounds: Vec<String>,
}

pub struct Arrangement {
    pub layer: Value,
    /// The dancers that it has given an avatar or a motion.
    pub dancers: Vec<String>,
    pub problems: Vec<Problem>,
    /// The warning for a dance that seems to be made at 60 frames a second.
    pub slow_dance: Option<Problem>,
}

/// Returns `None` if the packs hold nothing to show or play. The chosen files are pinned in `layer`.
pub fn arrange(finder: &mut Finder, layer: usize, packs: &[Pack], earlier: &Earlier) -> Option<Arrangement> {
    let choice = Choice::of(packs, !earlier.dancers.is_empty());
    choice.items().next()?;
    let mut writer = Writer { finder, layer, packs, choice: &choice, scene: json!({}) };
    writer.add_music_and_camera(earlier);
    writer.add_stages(earlier);
    let dancers = writer.add_dancers(earlier);
    Some(Arrangement {
        layer: writer.scene,
        dancers,
        problems: remarks(packs, &choice),
        slow_dance: slow_dance(&choice),
    })
}

struct Writer<'a> {
    finder: &'a mut Finder,
    layer: usize,
    packs: &'a [Pack],
    choice: &'a Choice<'a>,
    scene: Value,
}

impl Writer<'_> {
    fn add_music_and_camera(&mut self, earlier: &Earlier) {
        if let Some(music) = self.choice.music {
            self.scene["Audio"]["AudioFilePath"] = self.path(music);
            self.scene["AudioInformation"] = self.credit(|item| item.role == Role::Music, earlier);
        }
        if let Some(camera) = self.choice.camera {
            self.scene["Camera"]["AnimationFilePath"] = self.path(camera);
            self.scene["Camera"]["FrameRate"] = FRAMES_PER_SECOND.into();
        }
        if let Some(light) = self.choice.light {
            self.scene["Camera"]["LightFilePath"] = self.path(light);
        }
    }

    /// A stage takes the place of an earlier one, and a prop is added.
    fn add_stages(&mut self, earlier: &Earlier) {
        let mut replaced = earlier.backgrounds.first().cloned();
        let mut names = numbered("stage").filter(|name| !earlier.backgrounds.contains(name));
        for stage in &self.choice.stages {
            let name = replaced.take_if(|_| stage.role == Role::Stage).or_else(|| names.next()).unwrap_or_default();
            self.scene["BackGrounds"][name]["ModelFilePath"] = self.path(stage);
        }
    }

    fn add_dancers(&mut self, earlier: &Earlier) -> Vec<String> {
        let choice = self.choice;
        let names = self.dancer_names(earlier);
        for (index, name) in names.iter().enumerate() {
            let mut dancer = Map::new();
            let is_new = !earlier.dancers.contains(name);
            if let Some(&avatar) = choice.avatars.get(index) {
                let mut model = json!({ "ModelFilePath": self.path(avatar) });
                if is_new && names.len() > 1 && !self.has_formation() {
                    model["Position"] = json!([place_in_line(index, names.len()), 0, 0]);
                }
                dancer.insert("Model".into(), model);
                dancer.insert("ModelInformation".into(), self.credit(|item| std::ptr::eq(item, avatar), earlier));
            }
            dancer.insert("Animation".into(), self.animation(index, is_new));
            if !choice.dances.is_empty() || earlier.dancers.is_empty() {
                let is_the_dances = |item: &Item| index == 0 && !matches!(item.role, Role::Avatar | Role::Music);
                dancer.insert("AnimationInformation".into(), self.credit(is_the_dances, earlier));
            }
            self.scene["Motions"][name] = dancer.into();
        }
        names
    }

    /// Loose avatars and any motions go to the dancers that there are. A pack's avatars are dancers of their own.
    fn dancer_names(&self, earlier: &Earlier) -> Vec<String> {
        let choice = self.choice;
        let has_motion = !choice.dances.is_empty() || !choice.faces[0].is_empty();
        let is_packed = |avatar: &&Item| !is_loose(self.packs, avatar);
        let taken = if choice.avatars.iter().any(is_packed) { &[] } else { earlier.dancers.as_slice() };
        let count = choice.avatars.len().max(if has_motion { taken.len().max(1) } else { 0 });
        taken.iter().cloned().chain(numbered("dancer").filter(|name| !taken.contains(name))).take(count).collect()
    }

    fn animation(&mut self, dancer: usize, is_new: bool) -> Value {
        let choice = self.choice;
        let mut animation = json!({});
        if let Some(dance) = choice.dances.iter().cycle().nth(dancer) {
            animation["AnimationFilePath"] = self.path(dance);
            if !is_new {
                animation["FrameRate"] = FRAMES_PER_SECOND.into();
            }
        }
        // Another dance's lips would not fit this one.
        let faces = &choice.faces[dancer % choice.faces.len()];
        if !faces.is_empty() || (!is_new && !choice.dances.is_empty()) {
            animation["FaceMotionFilePath"] = faces.iter().map(|face| self.path(face)).collect();
        }
        for (key, file) in [("FaceMappingFilePath", choice.face_map), ("BodyAdjustFilePath", choice.body_adjust)] {
            if let Some(file) = file {
                animation[key] = self.path(file);
            }
        }
        animation
    }

    fn has_formation(&self) -> bool {
        let dances = &self.choice.dances;
        let is_apart = |a: usize, b: usize| dances[a].start.distance(dances[b].start) * METRES_PER_UNIT > OWN_SPACING;
        dances.len() == self.choice.avatars.len() && (0..dances.len()).all(|a| (0..a).all(|b| is_apart(a, b)))
    }

    /// The credit of a file, which replaces that of the file that an earlier layer had in its place.
    fn credit(&self, owns_readme: impl Fn(&Item) -> bool, earlier: &Earlier) -> Value {
        let mut credit = match earlier.dancers.is_empty() {
            true => json!({}),
            false => json!({ "Caption": null, "Author": null, "Url": null, "Description": null, "Readme": null }),
        };
        let readme = readmes::of(self.packs, self.choice, owns_readme);
        if !readme.is_empty() {
            credit["Readme"] = readme.into();
        }
        credit
    }

    /// The text by which the layer names a file.
    fn path(&mut self, item: &Item) -> Value {
        if item.name.to_ascii_lowercase().trim_end().ends_with("as resource") {
            return item.name.clone().into();
        }
        let is_taken = self.finder.pinned(self.layer, &tidy_name(&item.name)).is_some_and(|own| own.0 != item.address);
        let name = tidy_name(&if is_taken { item.address.to_path() } else { item.name.clone() });
        self.finder.pin(self.layer, &name, item.address.clone(), item.trust);
        name.into()
    }
}

/// A name that reading the layer leaves as it is.
fn tidy_name(name: &str) -> String {
    name.trim().replace(r"\&", "&").replace(char::is_control, "_")
}

fn numbered(name: &str) -> impl Iterator<Item = String> {
    (1..).map(move |number| if number == 1 { name.into() } else { format!("{name}{number}") })
}

/// In Unity's axes. The first dancer has the middle of an odd line.
fn place_in_line(index: usize, count: usize) -> f32 {
    let side = if index % 2 == 1 { -1.0 } else { 1.0 };
    let steps = if count % 2 == 1 { index.div_ceil(2) as f32 } else { (index / 2) as f32 + 0.5 };
    side * steps * DANCER_SPACING
}

/// Says what was chosen wherever there was a choice, and what could not be read.
fn remarks(packs: &[Pack], choice: &Choice) -> Vec<Problem> {
    const NOUNS: [(Role, &str); 10] = [
        (Role::Scene, "scene"),
        (Role::Avatar, "avatar"),
        (Role::Dance, "dance"),
        (Role::Face, "face motion"),
        (Role::Camera, "camera motion"),
        (Role::Light, "light motion"),
        (Role::Music, "music"),
        (Role::Stage, "stage"),
        (Role::Pose, "pose"),
        (Role::Prop, "prop"),
    ];
    let mut problems = Vec::new();
    for (role, noun) in NOUNS {
        let all = || packs.iter().flat_map(|pack| pack.with_role(role).map(move |item| (pack, item)));
        // Of an animated model, either use may be the one that was meant.
        let is_used = |item: &Item| choice.has(item) || choice.items().any(|own| own.address == item.address);
        let (damaged, others): (Vec<_>, Vec<_>) =
            all().filter(|it| !is_used(it.1)).partition(|it| it.1.fault.is_some());
        for (_, item) in damaged.into_iter().take(8) {
            let message = format!("{}. It is left out", item.fault.as_deref().unwrap_or_default());
            problems.push(Problem::warning(item.address.to_string(), message));
        }
        let Some((pack, _)) = others.first() else { continue };
        let names = |items: Vec<(&Pack, &Item)>| listed(&items.iter().map(|it| it.0.label(it.1)).collect::<Vec<_>>());
        let chosen: Vec<_> = all().filter(|it| choice.has(it.1)).collect();
        let is_extra = chosen.is_empty() && matches!(role, Role::Pose | Role::Prop | Role::Face) && !pack.is_loose;
        let taken = if chosen.is_empty() { "none is used".into() } else { format!("{} is used", names(chosen)) };
        let path = pack.name.clone();
        let message = format!("as the {noun}, {taken}. There is also {}; add one as a layer to use it", names(others));
        problems.push(Problem { severity: if is_extra { Severity::Info } else { Severity::Warning }, path, message });
    }
    problems
}

fn slow_dance(choice: &Choice) -> Option<Problem> {
    let (dance, music) = choice.dances.first().zip(choice.music)?;
    let message =
        "it is twice as long as the music. If it was made at 60 fps, set its FrameRate to 60, and its camera's";
    (music.length > 10.0 && is_near(dance.length, 2.0 * music.length, 0.03))
        .then(|| Problem::warning(dance.address.to_string(), message))
}
