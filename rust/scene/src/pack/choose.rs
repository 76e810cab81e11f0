//! Chooses among the files of several packs.

use std::cmp::Reverse;

use super::{AvatarFormat, Item, Pack};
use crate::source::{Role, fold};

const MAX_AVATARS: usize = 8;
const MAX_FACES: usize = 8;
/// With this many short face motions, they are a library of expressions and belong to no dance.
const LIBRARY_SIZE: usize = 3;
/// A file is short if it lasts less than this share of the dance.
const SHORT: f64 = 0.25;
/// A song or a camera motion fits a dance if their lengths differ by no more than this share.
const FITTING: f64 = 0.15;

pub struct Choice<'a> {
    pub avatars: Vec<&'a Item>,
    /// The avatars take these in turn.
    pub dances: Vec<&'a Item>,
    /// One list for each dance, or a single list if there is no dance.
    pub faces: Vec<Vec<&'a Item>>,
    pub stages: Vec<&'a Item>,
    pub camera: Option<&'a Item>,
    pub light: Option<&'a Item>,
    pub music: Option<&'a Item>,
    pub face_map: Option<&'a Item>,
    pub body_adjust: Option<&'a Item>,
}

impl<'a> Choice<'a> {
    /// `has_dances` says that an earlier layer has dancers, whose dances an avatar's own animation must not replace.
    pub fn of(packs: &'a [Pack], has_dances: bool) -> Self {
        let avatars = avatars(packs);
        let songs = candidates(packs, Role::Music);
        let mut dances = dances(packs, &songs, avatars.len());
        dances.retain(|dance| !(has_dances && avatars.iter().any(|avatar| avatar.address == dance.address)));
        pair(&avatars, &mut dances);
        let dance = dances.first().copied();
        let nearest = |role| nearest(packs, role, &dances);
        let camera = nearest(Role::Camera).or(dance.filter(|dance| dance.has_camera));
        Self {
            faces: (0..dances.len().max(1)).map(|index| faces(packs, dances.get(index).copied())).collect(),
            stages: stages(packs),
            light: nearest(Role::Light).filter(|light| light.has_light || camera.is_none_or(|own| !own.has_light)),
            music: nearest(Role::Music),
            face_map: nearest(Role::FaceMap),
            body_adjust: nearest(Role::BodyAdjust),
            avatars,
            dances,
            camera,
        }
    }

    /// Everything chosen, the dances first.
    pub fn items(&self) -> impl Iterator<Item = &'a Item> {
        let lists = [&self.dances, &self.avatars, &self.stages].into_iter().chain(&self.faces).flatten().copied();
        lists.chain([self.camera, self.light, self.music, self.face_map, self.body_adjust].into_iter().flatten())
    }

    pub fn has(&self, item: &Item) -> bool {
        self.items().any(|own| std::ptr::eq(own, item))
    }
}

/// The files for a role that come from the best source. Loose files come first, then the last pack. An avatar's own pack
/// comes last, since it may hold sample motions. Files that cannot be read count only where there is nothing else.
fn candidates(packs: &[Pack], role: Role) -> Vec<&Item> {
    let mut ranked = Vec::new();
    for (index, pack) in packs.iter().enumerate() {
        let has_no_avatar = pack.with_role(Role::Avatar).next().is_none();
        for item in pack.with_role(role) {
            let is_own_file = item.avatar_format != AvatarFormat::AnimatedGltf;
            let source = if pack.is_loose { (true, true, 0) } else { (false, has_no_avatar, index) };
            // A loose file was asked for, so its fault is reported even if a pack has another.
            ranked.push(((pack.is_loose && is_own_file, item.fault.is_none(), is_own_file, source), item));
        }
    }
    let best = ranked.iter().map(|ranked| ranked.0).max();
    ranked.into_iter().filter(|ranked| Some(ranked.0) == best).map(|ranked| ranked.1).collect()
}

pub fn is_loose(packs: &[Pack], item: &Item) -> bool {
    packs.iter().any(|pack| pack.is_loose && pack.owns(item))
}

fn avatars(packs: &[Pack]) -> Vec<&Item> {
    let mut all = candidates(packs, Role::Avatar);
    if all.iter().all(|avatar| is_loose(packs, avatar)) {
        all.truncate(MAX_AVATARS);
        return all;
    }
    let rank = |avatar: &Item| (avatar.depth() > 0, avatar.avatar_format);
    let best = all.iter().map(|avatar| rank(avatar)).min();
    all.retain(|avatar| Some(rank(avatar)) == best);
    all.sort_by_key(|avatar| fold(&avatar.name).ends_with(".pmd"));
    distinct(all, MAX_AVATARS)
}

/// Keeps the first of each set of variants, such as one model's outfits or one song's lip motions.
fn distinct(items: Vec<&Item>, most: usize) -> Vec<&Item> {
    let mut kept: Vec<&Item> = Vec::new();
    for item in items {
        let is_variant = |other: &&Item| {
            let shared = item.parts.intersection(&other.parts).count();
            stem(item) == stem(other) || 2 * shared > item.parts.len().min(other.parts.len())
        };
        if kept.len() < most && !kept.iter().any(is_variant) {
            kept.push(item);
        }
    }
    kept
}

fn dances<'a>(packs: &'a [Pack], songs: &[&Item], avatar_count: usize) -> Vec<&'a Item> {
    let mut all = candidates(packs, Role::Dance);
    let poses = candidates(packs, Role::Pose);
    let has_loose = |items: &[&Item]| items.iter().any(|item| is_loose(packs, item));
    if all.is_empty() || (has_loose(&poses) && !has_loose(&all)) {
        all = poses;
    }
    let merit = |dance: &Item| {
        let fits_a_song = songs.iter().any(|song| is_near(dance.length, song.length, FITTING));
        // Packs offer a dance at 60 frames a second beside the same one at 30.
        let is_double = all.iter().any(|other| other.length > 0.0 && is_near(dance.length, 2.0 * other.length, 0.002));
        (fits_a_song, !is_double, dance.length.round() as u64, dance.size)
    };
    let Some(&best) = all.iter().min_by_key(|dance| Reverse(merit(dance))) else { return Vec::new() };
    let is_part = |dance: &&Item| dance.depth() == best.depth() && is_near(dance.length, best.length, 0.05);
    let parts: Vec<_> = all.iter().copied().filter(is_part).take(avatar_count).collect();
    if avatar_count > 1 { parts } else { vec![best] }
}

/// Gives each avatar the dance that bears its name or lies nearest to it.
fn pair(avatars: &[&Item], dances: &mut [&Item]) {
    for (index, avatar) in avatars.iter().enumerate().take(dances.len()) {
        let own_name = fold(&avatar.address.file_name());
        let own_name = own_name.split('.').next().filter(|name| name.len() > 2);
        let is_named = |dance: &Item| own_name.is_some_and(|name| fold(&dance.address.file_name()).contains(name));
        let best =
            (index..dances.len()).min_by_key(|&at| Reverse((is_named(dances[at]), dances[at].closeness(avatar))));
        dances[index..=best.unwrap_or(index)].rotate_right(1);
    }
}

/// Whether a packed file lies nearer to another dance, or is a short sample that came with an avatar.
fn is_stray(packs: &[Pack], item: &Item, dance: &Item) -> bool {
    let Some(pack) = packs.iter().find(|pack| pack.owns(item) && !pack.is_loose) else { return false };
    let is_avatars = !pack.owns(dance) && pack.with_role(Role::Avatar).next().is_some();
    let is_sample = is_avatars && item.length > 0.0 && item.length < SHORT * dance.length;
    is_sample || pack.with_role(Role::Dance).any(|rival| item.closeness(rival) > item.closeness(dance))
}

fn stem(item: &Item) -> String {
    fold(item.name.rsplit_once('.').map_or(&item.name, |name| name.0))
}

fn faces<'a>(packs: &'a [Pack], dance: Option<&Item>) -> Vec<&'a Item> {
    // The lips from one source go with the eyes from another.
    let mut all: Vec<_> = packs.iter().flat_map(|pack| pack.with_role(Role::Face)).collect();
    let is_short = |face: &Item| face.length < SHORT * dance.map_or(f64::MAX, |dance| dance.length);
    let is_library = all.iter().filter(|face| face.length > 0.0 && is_short(face)).count() >= LIBRARY_SIZE;
    let belongs = |face: &Item| {
        face.length > 0.0 && !(is_library && is_short(face)) && !dance.is_some_and(|dance| is_stray(packs, face, dance))
    };
    all.retain(|face| is_loose(packs, face) || belongs(face));
    let dance_stem = dance.map(stem);
    let is_namesake = |face: &Item| dance_stem.as_ref().is_some_and(|name| stem(face).starts_with(name));
    all.sort_by_cached_key(|face| {
        (!is_loose(packs, face), !is_namesake(face), Reverse(face.parts.len()), distance(face, dance))
    });
    let loose_count = all.iter().filter(|face| is_loose(packs, face)).count();
    let mut chosen = all[..loose_count.min(MAX_FACES)].to_vec();
    chosen.extend(distinct(all, MAX_FACES).into_iter().filter(|face| !is_loose(packs, face)));
    // A later motion replaces an earlier one's tracks, so the most specific goes last.
    chosen.sort_by_key(|face| (is_loose(packs, face), Reverse(face.parts.len())));
    chosen
}

fn stages(packs: &[Pack]) -> Vec<&Item> {
    let loose = packs.iter().filter(|pack| pack.is_loose).flat_map(|pack| &pack.items);
    let mut chosen: Vec<_> = loose.filter(|item| matches!(item.role, Role::Stage | Role::Prop)).collect();
    if chosen.iter().all(|item| item.role != Role::Stage) {
        // A pack of nothing but small models is still meant to be seen.
        let is_props = |pack: &&Pack| pack.items.iter().all(|item| item.role == Role::Prop || !item.is_playable());
        let props = packs.iter().filter(|pack| !pack.is_loose).filter(is_props).flat_map(|it| it.with_role(Role::Prop));
        let largest = |item: &&Item| Reverse(item.size);
        chosen.extend(candidates(packs, Role::Stage).into_iter().min_by_key(largest).or(props.min_by_key(largest)));
    }
    chosen
}

fn nearest<'a>(packs: &'a [Pack], role: Role, dances: &[&Item]) -> Option<&'a Item> {
    let suits =
        |item: &Item, dance: &Item| is_near(item.length, dance.length, FITTING) || !is_stray(packs, item, dance);
    let mut items = candidates(packs, role);
    items.retain(|item| dances.is_empty() || dances.iter().any(|dance| suits(item, dance)));
    items.into_iter().min_by_key(|item| distance(item, dances.first().copied()))
}

/// How far a file is from a dance: by folder, and then by length in seconds.
fn distance(item: &Item, dance: Option<&Item>) -> (Reverse<usize>, u64) {
    dance.map_or((Reverse(0), 0), |dance| (Reverse(item.closeness(dance)), (item.length - dance.length).abs() as u64))
}

pub fn is_near(a: f64, b: f64, share: f64) -> bool {
    (a - b).abs() <= share * a.max(b)
}
