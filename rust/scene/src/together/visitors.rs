//! The people in a session: their avatars and their trackers.

use std::collections::BTreeMap;

use odori_motion::pose::trackers::Trackers;

use super::link::Link;
use super::{Output, Playout, Sample, SessionEvent, SessionInput, VisitorAvatar};

const MAX_VISITORS: usize = 128;
/// A peer's avatar is announced or loaded at most once in this time.
const SECONDS_BETWEEN_AVATARS: f64 = 1.0;

/// This peer's changes that have yet to be sent to the others.
#[derive(Default)]
pub struct OwnUpdate {
    pub avatar: Option<VisitorAvatar>,
    pub sample: Option<Sample>,
}

#[derive(Default)]
struct Visitor {
    avatar: VisitorAvatar,
    playout: Playout,
    /// The last known trackers, which are kept when no more arrive.
    trackers: Option<Trackers>,
    /// The avatar that the caller was last asked to load, and when.
    loaded_path: String,
    loaded_at: Option<f64>,
}

#[derive(Default)]
pub struct Visitors {
    all: BTreeMap<i32, Visitor>,
    own_trackers: Option<Trackers>,
    /// This peer's avatar as it was last announced, by its local path, and when that was.
    announced: Option<(VisitorAvatar, f64)>,
    sampled_at: f64,
}

impl Visitors {
    pub fn avatars(&self) -> impl Iterator<Item = (i32, &VisitorAvatar)> {
        self.all.iter().map(|(&peer, visitor)| (peer, &visitor.avatar))
    }

    pub fn tracked(&self) -> impl Iterator<Item = (i32, Trackers, f32)> {
        self.all.iter().filter_map(|(&peer, visitor)| Some((peer, visitor.trackers?, visitor.avatar.eye_height)))
    }

    /// Adds a visitor or changes its avatar. `None` means that the peer has left.
    pub fn set_avatar(&mut self, peer: i32, avatar: Option<VisitorAvatar>, link: &mut Link) {
        let was_here = self.all.contains_key(&peer);
        match avatar {
            Some(avatar) if was_here || self.all.len() < MAX_VISITORS => {
                self.all.entry(peer).or_default().avatar = avatar
            }
            _ => {
                if self.all.remove(&peer).is_some() {
                    link.outputs.push_back(Output::LoadAvatar { peer, path: String::new() });
                }
            }
        }
        if was_here != self.all.contains_key(&peer) && peer != link.own_id {
            link.emit(if was_here { SessionEvent::PeerLeft(peer) } else { SessionEvent::PeerJoined(peer) });
        }
    }

    pub fn add_sample(&mut self, peer: i32, sample: &Sample, arrived_at: f64) {
        if let Some(visitor) = self.all.get_mut(&peer) {
            visitor.playout.add(sample, arrived_at);
        }
    }

    /// Removes every other visitor, and has this peer's avatar announced again, as the host needs after a new welcome.
    pub fn forget_others(&mut self, link: &mut Link) {
        let others: Vec<_> = self.all.keys().copied().filter(|&peer| peer != link.own_id).collect();
        for peer in others {
            self.set_avatar(peer, None, link);
        }
        self.announced = None;
    }

    pub fn clear(&mut self, link: &mut Link) {
        self.forget_others(link);
        self.set_avatar(link.own_id, None, link);
    }

    pub fn observe_own(&mut self, input: &SessionInput, link: &mut Link) -> OwnUpdate {
        const INTERVAL: f64 = Playout::SECONDS_BETWEEN_SAMPLES;
        let (now, mut update) = (link.now, OwnUpdate::default());
        self.own_trackers = input.trackers.filter(|trackers| Sample::new(0.0, trackers).is_valid());
        if let Some(trackers) = self.own_trackers.as_ref().filter(|_| now - self.sampled_at >= INTERVAL) {
            self.sampled_at = (self.sampled_at + INTERVAL).max(now - INTERVAL);
            update.sample = Some(Sample::new(now, trackers));
        }

        let mut avatar = input.avatar.clone();
        if input.trackers.is_none() {
            avatar.path.clear();
        }
        if !VisitorAvatar::EYE_HEIGHTS.contains(&avatar.eye_height) {
            avatar.eye_height = VisitorAvatar::default().eye_height;
        }
        let is_due = |(known, at): &(VisitorAvatar, f64)| *known != avatar && now - at >= SECONDS_BETWEEN_AVATARS;
        if self.announced.as_ref().is_none_or(is_due) {
            let path = input.share(input.parent_path, link, |sharer| sharer.path(&avatar.path));
            update.avatar = Some(VisitorAvatar { path, ..avatar });
            self.set_avatar(link.own_id, update.avatar.clone(), link);
            self.announced = Some((avatar, now));
        }
        update
    }

    /// Advances each visitor's trackers, and asks the caller to load the avatars that have changed.
    pub fn update(&mut self, link: &mut Link) {
        for (&peer, visitor) in &mut self.all {
            let trackers = if peer == link.own_id { self.own_trackers } else { visitor.playout.at(link.now) };
            visitor.trackers = trackers.or(visitor.trackers);
            // An avatar with no trackers yet would stand in the middle of the stage.
            let can_show = trackers.is_some() || visitor.avatar.path.is_empty();
            let is_due = visitor.loaded_at.is_none_or(|loaded_at| link.now - loaded_at >= SECONDS_BETWEEN_AVATARS);
            if can_show && is_due && visitor.loaded_path != visitor.avatar.path {
                (visitor.loaded_path, visitor.loaded_at) = (visitor.avatar.path.clone(), Some(link.now));
                link.outputs.push_back(Output::LoadAvatar { peer, path: visitor.avatar.path.clone() });
            }
        }
    }
}
