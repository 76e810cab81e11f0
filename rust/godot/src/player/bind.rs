//! How a player finds its avatar and binds its motion to it. Each step is done when first needed.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use godot::prelude::*;
use odori_motion::clip::Clip;
use odori_motion::dancer::Dancer;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::formats::face_map::FaceMap;
use odori_motion::pose::face::{Face, MorphBindings};
use odori_motion::pose::ground::{Ground, Reach};
use odori_motion::pose::springs::Discontinuity;
use odori_motion::pose::{Blend, FootIkMode, PoseOptions, Solver};
use odori_motion::problem::{Problem, Severity};
use odori_motion::{METRES_PER_UNIT, STOCK_LEG_UNITS};
use odori_scene::format::Animation;
use odori_scene::model::Meta;
use odori_scene::source::without_secrets;

use super::ground::GroundHost;
use super::notices::Mark;
use super::{Binding, VmdPlayer};
use crate::avatar::Avatar;
use crate::convert::{ToEngine, ToPlain, alive, is_editor, to_variant};
use crate::{loading, problems};

const SEARCH_INTERVAL: f64 = 0.25;

/// What a text file said, and what was wrong with it.
pub type Parsed<T> = (T, Vec<Problem>);

impl VmdPlayer {
    /// Sets up a scene's dancer, whose files are loaded already.
    pub fn configure(
        &mut self,
        avatar_name: String,
        animation: &Animation,
        adjust: Arc<BodyAdjust>,
        face_map: Option<Arc<FaceMap>>,
    ) {
        let options = &animation.pose;
        self.avatar_name = Some(avatar_name);
        (self.scene_delay, self.share_skeleton) = (animation.delay, animation.shares_skeleton);
        self.ground_enabled = animation.has_ground;
        self.book_physics();
        Reach { above: self.ground_above, below: self.ground_below } = animation.ground_reach;
        self.foot_ik_mode = options.foot_ik as i32;
        [self.body_scale, self.foot_scale, self.move_scale] =
            [options.body_scale, options.foot_scale, options.move_scale].map(ToEngine::engine);
        [self.body_adjust, self.face_map] = [&animation.body_adjust, &animation.face_map]
            .map(|path| path.as_ref().map(|path| GString::from(&without_secrets(&path.text))).unwrap_or_default());
        (self.adjust, self.map) = (Some((adjust, Vec::new())), Some((face_map, Vec::new())));
        for marker in &animation.markers {
            let name = StringName::from(&marker.name.replace('\0', ""));
            self.mark(marker.time, Mark { name, data: to_variant(&marker.data), motion: None });
        }
    }

    /// For the credits: the avatar's name and VRM meta, and the motion's name.
    pub fn provenance(&mut self) -> (String, Option<Meta>, Option<String>) {
        let (name, meta) = self
            .avatar()
            .map(|avatar| (avatar.root.get_name().to_string(), avatar.traits().meta.clone()))
            .unwrap_or_default();
        (name, meta, self.motion.as_ref().map(|motion| motion.bind().name()))
    }

    /// Its avatar's size against MMD's own.
    pub fn size(&mut self) -> Option<f32> {
        let avatar = self.avatar()?;
        let scale = avatar.root.clone().try_cast::<Node3D>().map_or(1.0, |root| root.get_scale().y.abs());
        Some(scale * avatar.rig.leg_length() / (STOCK_LEG_UNITS * METRES_PER_UNIT))
    }

    pub(super) fn warnings(&mut self) -> PackedStringArray {
        // The avatar may have changed since it was last looked for.
        self.avatar.take_if(|avatar| avatar.is_err());
        let mut warnings: Vec<_> = self
            .problems()
            .iter()
            .filter(|problem| problem.severity == Severity::Error)
            .map(Problem::to_string)
            .collect();
        if self.motion.is_none() {
            warnings.push("There is nothing to play. Drag a motion file onto the Motion property.".into());
        }
        warnings.iter().map(GString::from).collect()
    }

    /// Its own problems, without the motion's.
    pub fn problems(&mut self) -> Vec<Problem> {
        let is_bound = self.binding().is_some();
        let of_avatar = self.avatar.iter().filter_map(|avatar| avatar.as_ref().err());
        let of_files = self.adjust.iter().flat_map(|adjust| &adjust.1).chain(self.map.iter().flat_map(|map| &map.1));
        of_avatar.chain(of_files).chain(self.unmatched.iter().filter(|_| is_bound)).cloned().collect()
    }

    pub(super) fn avatar(&mut self) -> Option<&Avatar> {
        if self.avatar.take_if(|avatar| avatar.as_ref().is_ok_and(|avatar| !avatar.is_current())).is_some() {
            self.binding = None;
        }
        if self.avatar.is_none() {
            let root = self.root()?;
            let name = self.avatar_name.clone().unwrap_or_else(|| root.get_name().to_string());
            let found = Avatar::find(&root, self.bone_map.as_ref()).map_err(|fault| Problem::error(name, fault));
            // The editor shows it as a configuration warning.
            problems::log(found.as_ref().err().filter(|_| !is_editor()).cloned().as_slice());
            self.avatar = Some(found);
        }
        self.avatar.as_ref()?.as_ref().ok()
    }

    /// For whatever needs the skeleton to hold this dancer's own pose from now on.
    pub fn own_avatar(&mut self) -> Option<Avatar> {
        self.sharing.is_barred = true;
        self.go_solo();
        self.avatar().cloned()
    }

    /// With no motion it is bound to an empty one, so that scripts can still set expressions.
    pub(super) fn binding(&mut self) -> Option<&mut Binding> {
        self.avatar()?;
        if self.binding.is_none() {
            self.binding = self.bind_motion();
        }
        self.binding.as_mut()
    }

    pub(super) fn pose_options(&self) -> PoseOptions {
        PoseOptions {
            foot_ik: FootIkMode::from_number(self.foot_ik_mode.into()).unwrap_or_default(),
            body_scale: self.body_scale.plain(),
            foot_scale: self.foot_scale.plain(),
            move_scale: self.move_scale.plain(),
            in_place: self.root_motion_mode != Self::ROOT_MOTION_OFF,
        }
    }

    pub(super) fn clip(&self) -> Arc<Clip> {
        self.motion.as_ref().map(|motion| motion.bind().clip().clone()).unwrap_or_default()
    }

    pub(super) fn new_dancer(&mut self, clip: Arc<Clip>) -> Option<Dancer> {
        self.adjust.get_or_insert_with(|| {
            let (adjust, problems) = read_text(&self.body_adjust, BodyAdjust::read);
            (
                Arc::new(
                    adjust.unwrap_or_else(|| {
                        if problems.is_empty() { BodyAdjust::default() } else { BodyAdjust::t_pose() }
                    }),
                ),
                problems,
            )
        });
        let (map, _) = self.map.get_or_insert_with(|| {
            let (map, problems) = read_text(&self.face_map, FaceMap::read);
            (map.map(Arc::new), problems)
        });
        let traits = self.avatar.as_ref()?.as_ref().ok()?.traits().clone();
        let unknown: Vec<_> =
            map.iter().filter_map(|map| odori_motion::pose::face::unknown_targets(map, &traits.face)).collect();
        problems::log_once(&unknown);
        self.unmatched.clear();

        let mut face = Face::new(traits.face.clone());
        let name = self.motion.as_ref().map(|motion| motion.bind().name()).unwrap_or_default();
        let (solver, routes) = self.bind_clip(&clip, &name, &mut face)?;
        self.unmatched.extend(unknown);
        for (name, &weight) in &self.expressions {
            face.pin(name, Some(weight));
        }
        let springs = (self.springs_enabled && !traits.springs.is_empty()).then(|| traits.springs.clone());
        Some(Dancer::new(solver, face, routes, springs))
    }

    /// Notes what of the clip finds no target.
    pub(super) fn bind_clip(
        &mut self,
        clip: &Arc<Clip>,
        name: &str,
        face: &mut Face,
    ) -> Option<(Solver, MorphBindings)> {
        let (avatar, (adjust, _), (map, _)) =
            (self.avatar.as_ref()?.as_ref().ok()?, self.adjust.as_ref()?, self.map.as_ref()?);
        let traits = avatar.traits();
        let gaze = traits.gaze.filter(|gaze| !gaze.by_expression || traits.face.has_looks());
        let solver = Solver::new(clip, &avatar.rig, adjust, &self.pose_options()).with_gaze(clip, &avatar.rig, gaze);
        let mut routes = MorphBindings::new(clip, map.as_deref(), face);
        for (kind, names) in [
            ("morphs", std::mem::take(&mut routes.unmatched)),
            ("bones", Solver::unmatched(clip, &avatar.rig, gaze.is_some_and(|gaze| gaze.by_expression))),
        ] {
            let problem = Problem::warning(
                name,
                format!("these {kind} move, but have no target on the avatar: {}", names.join(", ")),
            );
            if !names.is_empty() && !self.unmatched.contains(&problem) {
                problems::log_once(std::slice::from_ref(&problem));
                self.unmatched.push(problem);
            }
        }
        Some((solver, routes))
    }

    pub(super) fn new_ground(&self, clip: &Arc<Clip>) -> Option<GroundHost> {
        let (avatar, (adjust, _)) =
            (self.avatar.as_ref()?.as_ref().ok()?, self.adjust.as_ref().filter(|_| self.ground_enabled)?);
        let scout = Solver::new(clip, &avatar.rig, adjust, &self.pose_options()).for_legs_only(clip);
        let ground = Ground::new(
            scout,
            &avatar.rig,
            clip.length(),
            Reach { above: self.ground_above, below: self.ground_below },
        );
        Some(GroundHost::new(
            ground,
            avatar,
            self.base().instance_id(),
            self.ground_collision_mask,
            self.ground_overlay,
        ))
    }

    fn bind_motion(&mut self) -> Option<Binding> {
        // A mix brings its own clips.
        let (options, clip) = (self.pose_options(), if self.mixing.is_some() { Arc::default() } else { self.clip() });
        let mut dancer = self.new_dancer(clip.clone())?;
        let (avatar, (adjust, _)) = (self.avatar.as_ref()?.as_ref().ok()?, self.adjust.as_ref()?);
        dancer.blend = self.mixing.as_ref().map(|_| Box::new(Blend::new(avatar.rig.clone())));
        let ground = self.mixing.is_none().then(|| self.new_ground(&clip)).flatten();
        let alike = format!(
            "{:?}",
            (&avatar.rig, adjust, options, avatar.traits().gaze, avatar.skeleton.get_concatenated_bone_names())
        );
        let solve_key = BuildHasherDefault::<DefaultHasher>::new().hash_one((alike, Arc::as_ptr(&clip)));
        let mut binding = Binding::new(avatar, dancer, ground, solve_key);
        if !self.expressions.is_empty() {
            binding.write_face();
        }
        Some(binding)
    }

    pub(super) fn pin(&mut self, name: &str, weight: Option<f32>) {
        self.go_solo();
        let Some(binding) = self.binding() else { return };
        if binding.dancer().face.pin(name, weight) {
            binding.write_face();
        } else {
            let message = format!("the avatar has no expression or blend shape named {name}");
            problems::log_once(&[Problem::warning(self.base().get_name().to_string(), message)]);
        }
    }

    /// The next frame or seek binds again, with the properties as they are then.
    pub(super) fn unbind(&mut self) {
        self.go_solo();
        self.mixing.iter_mut().for_each(|mixing| mixing.travels.clear());
        if is_editor() {
            self.base().clone().call_deferred("update_configuration_warnings", &[]);
        }
        if let Some(binding) = self.binding.take()
            && matches!(&self.avatar, Some(Ok(avatar)) if avatar.is_current())
        {
            binding.release();
            if !self.expressions.is_empty() {
                self.binding();
            }
        }
    }

    /// Shows a changed property at once, because the next frame may be drawn first, or the tree may be paused.
    pub(super) fn rebind(&mut self, forget: fn(&mut Self)) {
        let was_shown = self.binding.as_ref().is_some_and(Binding::has_shown);
        forget(self);
        if was_shown {
            self.show_now(self.time, Discontinuity::Seek);
        }
        if !self.expressions.is_empty() {
            self.binding();
        }
    }

    /// An avatar may be put under the target at any time. The error was logged once, so this looks quietly.
    pub(super) fn search_again(&mut self, delta: f64) {
        self.since_search += delta;
        if matches!(self.avatar, Some(Err(_))) && self.since_search > SEARCH_INTERVAL {
            self.since_search = 0.0;
            if self.root().is_some_and(|root| Avatar::find(&root, self.bone_map.as_ref()).is_ok()) {
                self.avatar = None;
            }
        }
    }

    pub(super) fn root(&self) -> Option<Gd<Node>> {
        if self.target_id.is_some() { alive(self.target_id) } else { self.base().get_parent() }
    }

    pub(super) fn forget_avatar(&mut self) {
        let expressions = std::mem::take(&mut self.expressions);
        self.unbind();
        (self.avatar, self.expressions) = (None, expressions);
    }
}

/// `None` for an empty path, and with a problem for a file that cannot be read.
fn read_text<T>(path: &GString, parse: fn(&[u8], &str) -> Parsed<T>) -> Parsed<Option<T>> {
    let (parsed, problems) = match (!path.is_empty()).then(|| loading::read_file(path)) {
        None => (None, Vec::new()),
        Some(Ok(bytes)) => {
            let (parsed, problems) = parse(bytes.as_slice(), &path.to_string());
            (Some(parsed), problems)
        }
        Some(Err(cause)) => (None, vec![Problem::error(path.to_string(), cause)]),
    };
    problems::log(&problems);
    (parsed, problems)
}
