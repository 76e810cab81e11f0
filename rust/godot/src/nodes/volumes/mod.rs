//! `HitVolumes`: spheres that follow a dancer's body, and what touches them.

mod modified;
mod touches;
mod volume;

use std::sync::Arc;

use glam::Vec3;
use godot::classes::node::InternalMode;
use godot::classes::{CollisionObject3D, PhysicsBody3D};
use godot::init::is_main_thread;
use godot::prelude::*;
use odori_motion::avatar::spheres::{BodyPart, BoneSphere, Sphere};
use odori_motion::humanoid::HumanBone;
use odori_motion::problem::Problem;
use odori_motion::runtime::{DancerId, FullDetail};

use crate::assets::avatar::Avatar;
use crate::backend::bodies::own_bodies;
use crate::convert::{ToEngine, ToPlain, alive, defer, is_editor};
use crate::nodes::enums;
use crate::problems;
use crate::server::{self, avatars};
use modified::ModifiedPose;
use touches::Touch;
use volume::Volume;

/// Spheres around a dancer's body that follow its pose, modifiers and ragdolls included. Add it as a child of a [VmdPlayer].
///
/// ```gdscript
/// var volumes := HitVolumes.new()
/// player.add_child(volumes)
/// volumes.touch_started.connect(func(touch): print(touch.part, " is hit by ", touch.other))
/// ```
///
/// The spheres are fitted to the skinned vertices, leaving out hair and clothes that sway. Each area or body has the
/// metadata `odori_dancer` and `odori_part`, for your own areas and rays to read.
#[derive(GodotClass)]
#[class(base = Node, init, tool)]
pub struct HitVolumes {
    /// Which kind of physics object each sphere is: see [enum Mode].
    #[export(enum = (Off = 0, Areas = 1, Solid = 2))]
    #[var(set)]
    #[init(val = enums::MODE_AREAS)]
    mode: i32,
    /// The body parts that get a sphere: any of `Body`, `Upper`, `Middle`, `Lower` and the humanoid bones' names.
    /// `Bones` gives every bone its own.
    #[export]
    #[var(set)]
    #[init(val = ["Upper", "Middle", "Lower"].map(GString::from).into())]
    parts: PackedStringArray,
    /// The physics layers that the spheres are on.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_layer: u32,
    /// The physics layers that the spheres detect.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_mask: u32,
    /// Draws the spheres.
    #[export]
    #[var(set)]
    overlay: bool,

    fitted: Option<(Avatar, Arc<[BoneSphere]>)>,
    /// Only while the skeleton has modifiers.
    modified: Option<Gd<ModifiedPose>>,
    volumes: Vec<Volume>,
    /// Whether the next tick must rebuild the volumes.
    is_stale: bool,
    /// Each bone's sphere in the world.
    placed: Vec<(HumanBone, Sphere)>,
    touches: Vec<Touch>,
    /// How many ticks remain until physics knows what rebuilt spheres touch. Until then the old touches are kept.
    settling: u8,
    full_detail: Option<FullDetail>,
    base: Base<Node>,
}

#[godot_api]
impl INode for HitVolumes {
    fn enter_tree(&mut self) {
        self.fitted = None;
        self.request_rebuild();
    }

    fn exit_tree(&mut self) {
        (self.full_detail, self.modified) = (None, None);
    }

    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, _delta: f64) {
        // The update needs the main thread: fitting waits for the renderer, which waits for the main thread, and other
        // dancers' bodies cannot be reached from another thread.
        if is_main_thread() { Self::update(this) } else { defer(this.instance_id(), Self::update) }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        match self.dancer() {
            Some(_) => PackedStringArray::new(),
            None => [GString::from("Make this a child of a VmdPlayer.")].into(),
        }
    }
}

#[godot_api]
impl HitVolumes {
    /// Emitted when an area or a body that is not the dancer's own enters a part's sphere. `touch` has `dancer` (the
    /// player's target), `part` and `other`. If `other` is another dancer's sphere, `other_dancer` and `other_part`
    /// identify it.
    #[signal]
    fn touch_started(touch: VarDictionary);

    /// Emitted when a touch reported by [signal touch_started] ends. A node that has been freed is `null` in `touch`.
    #[signal]
    fn touch_ended(touch: VarDictionary);

    /// Returns what touches the dancer as of the last physics tick, each as in [signal touch_started].
    #[func]
    fn get_touches(&self) -> Array<VarDictionary> {
        self.touches.iter().copied().map(Touch::to_dictionary).collect()
    }

    /// Returns one part's sphere as `{center, radius}`, in world space and for the current pose. A bone that a modifier
    /// moves is where it was last drawn. The result is empty if no vertex belongs to the part; off the main thread, it
    /// is also empty until the next frame has fitted the spheres.
    #[func(gd_self)]
    fn get_sphere(mut this: Gd<Self>, part: StringName) -> VarDictionary {
        if is_main_thread() {
            Self::fit(this.clone())
        } else {
            defer(this.instance_id(), Self::fit)
        }
        if !this.is_instance_valid() {
            return VarDictionary::new();
        }
        this.bind_mut().place_bones();
        let sphere = BodyPart::from_name(&part.to_string()).and_then(|part| sphere_of(part, &this.bind().placed));
        sphere
            .map(|sphere| vdict! { "center" => Vec3::from(sphere.center).engine(), "radius" => sphere.radius })
            .unwrap_or_default()
    }

    #[func]
    fn set_mode(&mut self, mode: i32) {
        self.mode = mode;
        self.request_rebuild();
    }

    #[func]
    fn set_parts(&mut self, parts: PackedStringArray) {
        self.parts = parts;
        self.request_rebuild();
    }

    #[func]
    fn set_collision_layer(&mut self, layer: u32) {
        self.collision_layer = layer;
        for mut body in self.bodies() {
            body.set_collision_layer(layer);
        }
    }

    #[func]
    fn set_collision_mask(&mut self, mask: u32) {
        self.collision_mask = mask;
        for mut body in self.bodies() {
            body.set_collision_mask(mask);
        }
    }

    #[func]
    fn set_overlay(&mut self, overlay: bool) {
        self.overlay = overlay;
        self.request_rebuild();
    }
}

impl HitVolumes {
    fn dancer(&self) -> Option<DancerId> {
        let parent = self.base().get_parent()?.instance_id();
        server::with(|server| server.dancer_of(parent))
    }

    fn is_on(&self) -> bool {
        (self.mode != enums::MODE_OFF && !is_editor()) || self.overlay
    }

    fn bodies(&self) -> impl Iterator<Item = Gd<CollisionObject3D>> {
        self.volumes.iter().filter_map(|volume| alive(volume.body))
    }

    /// Schedules a rebuild for the next tick, since physics forbids adding and removing bodies during its own signals.
    fn request_rebuild(&mut self) {
        self.is_stale = true;
        self.base_mut().set_physics_process(true);
    }

    fn update(mut this: Gd<Self>) {
        if this.bind().is_on() {
            Self::fit(this.clone());
        }
        if this.is_instance_valid() && this.bind().is_stale {
            Self::rebuild(this.clone());
        }
        if !this.is_instance_valid() {
            return;
        }
        let changes = this.bind_mut().move_and_sense();
        for (signal, touch) in changes {
            if this.is_instance_valid() {
                this.emit_signal(signal, vslice![touch.to_dictionary()]);
            }
        }
    }

    /// Fits the spheres again if the player's avatar has changed.
    fn fit(mut this: Gd<Self>) {
        let dancer = this.bind().dancer();
        let avatar = dancer.and_then(avatars::get_posed);
        if !this.is_instance_valid() {
            return;
        }
        let identity = |avatar: &Avatar| {
            (avatar.skeleton.instance_id_unchecked(), avatar.root.instance_id_unchecked(), avatar.asset.id())
        };
        let mut own = this.bind_mut();
        if avatar.as_ref().map(identity) != own.fitted.as_ref().map(|(fitted, _)| identity(fitted)) {
            let cache = server::with(|server| server.spheres.clone());
            own.fitted = avatar.map(|avatar| (avatar.clone(), cache.get_or_fit(&avatar)));
            own.modified = None;
            own.request_rebuild();
        }
        let has_modifiers =
            server::with(|server| server.runtime.dancer(dancer?).map(|it| it.surroundings.has_modifiers));
        if has_modifiers != Some(true) {
            own.modified = None;
        } else if let (None, Some((avatar, spheres))) = (&own.modified, &own.fitted) {
            own.modified = Some(ModifiedPose::new(&avatar.skeleton, spheres.iter().map(|sphere| sphere.bone as i32)));
        }
    }

    fn wanted_parts(&self) -> Vec<BodyPart> {
        let names: Vec<_> = self.parts.as_slice().iter().map(GString::to_string).collect();
        for name in names.iter().filter(|&name| name != "Bones" && BodyPart::from_name(name).is_none()) {
            problems::log_once(&[Problem::error(
                self.base().get_name().to_string(),
                format!("parts: {name} is not a body part"),
            )]);
        }
        let is_named = |part: &BodyPart| {
            names.iter().any(|name| {
                BodyPart::from_name(name) == Some(*part) || (name == "Bones" && matches!(part, BodyPart::Bone(_)))
            })
        };
        BodyPart::all().filter(is_named).filter(|&part| sphere_of(part, &self.placed).is_some()).collect()
    }

    fn rebuild(mut this: Gd<Self>) {
        let old = this.bind_mut().replace_volumes();
        let (dancer, is_on) = (this.bind().dancer(), this.bind().is_on());
        let new: Vec<_> = this.bind().volumes.iter().flat_map(Volume::nodes).collect();
        let own_bodies = this.bind().own_bodies();
        this.set_physics_process(is_on);
        this.bind_mut().full_detail = dancer.filter(|_| is_on).and_then(|dancer| {
            server::with(|server| {
                let dancer = server.runtime.dancer_mut(dancer)?;
                // Refreshes the bodies that ground casts exclude, so that the new ones do not count as ground.
                dancer.invalidate_ground();
                Some(dancer.keep_full_detail())
            })
        });
        for node in old.iter().flat_map(Volume::nodes) {
            node.free();
        }
        for node in new {
            if let Ok(mut solid) = node.clone().try_cast::<PhysicsBody3D>() {
                for mut body in own_bodies.iter().filter_map(|&id| alive::<PhysicsBody3D>(id)) {
                    solid.add_collision_exception_with(&body);
                    body.add_collision_exception_with(&solid);
                }
            }
            if this.is_instance_valid() {
                this.add_child_ex(&node).internal(InternalMode::BACK).done();
            } else {
                node.free();
            }
        }
    }

    /// Makes new volumes, whose nodes are not in the tree yet, and returns the old ones.
    fn replace_volumes(&mut self) -> Vec<Volume> {
        self.place_bones();
        let parts = self.wanted_parts();
        let new = match self.avatar().filter(|_| self.is_on()) {
            Some(avatar) => parts.into_iter().map(|part| Volume::new(part, self, &avatar.root)).collect(),
            None => Vec::new(),
        };
        let old = std::mem::replace(&mut self.volumes, new);
        self.settling = if self.volumes.is_empty() || self.touches.is_empty() { 0 } else { 2 };
        self.is_stale = false;
        self.move_volumes();
        old
    }

    fn avatar(&self) -> Option<&Avatar> {
        self.fitted.as_ref().map(|(avatar, _)| avatar).filter(|avatar| avatar.is_current())
    }

    fn own_bodies(&self) -> Vec<InstanceId> {
        let Some((avatar, player)) = self.avatar().zip(self.base().get_parent()) else { return Vec::new() };
        own_bodies(&avatar.root, player.instance_id()).map(|body| body.instance_id()).collect()
    }

    fn place_bones(&mut self) {
        self.placed.clear();
        let is_in_world = |avatar: &Avatar| avatar.is_current() && avatar.skeleton.is_inside_tree();
        let Some((avatar, spheres)) = self.fitted.as_ref().filter(|(avatar, _)| is_in_world(avatar)) else { return };
        let world = avatar.skeleton.get_global_transform().plain();
        for (place, &BoneSphere { role, bone, sphere }) in spheres.iter().enumerate() {
            let modified = self.modified.as_ref().and_then(|modified| modified.bind().get(place));
            let to_world =
                world * modified.unwrap_or_else(|| avatar.skeleton.get_bone_global_pose(bone as i32)).plain();
            let scale = to_world.x_axis.length().max(to_world.y_axis.length()).max(to_world.z_axis.length());
            self.placed.push((
                role,
                Sphere { center: to_world.transform_point3a(sphere.center), radius: sphere.radius * scale },
            ));
        }
    }

    fn move_volumes(&mut self) {
        for volume in &mut self.volumes {
            if let Some(sphere) = sphere_of(volume.part, &self.placed) {
                volume.move_to(sphere);
            }
        }
    }

    /// Moves the volumes, and returns the touches that have ended or started, each with its signal's name.
    fn move_and_sense(&mut self) -> Vec<(&'static str, Touch)> {
        if !self.volumes.is_empty() {
            self.place_bones();
            self.move_volumes();
        }
        if self.settling > 0 {
            self.settling -= 1;
            return Vec::new();
        }
        let found = match self.avatar().zip(self.base().get_parent()) {
            Some((avatar, player)) => touches::find(&self.volumes, &avatar.root, &player),
            None => Vec::new(),
        };
        let before = std::mem::replace(&mut self.touches, found);
        let ended = before.iter().filter(|touch| !self.touches.contains(touch)).map(|&touch| ("touch_ended", touch));
        let started =
            self.touches.iter().filter(|touch| !before.contains(touch)).map(|&touch| ("touch_started", touch));
        ended.chain(started).collect()
    }
}

/// The sphere around a part's bones. `None` if it has none, or if the pose is not finite, which physics rejects.
fn sphere_of(part: BodyPart, placed: &[(HumanBone, Sphere)]) -> Option<Sphere> {
    let sphere = Sphere::around(placed.iter().filter(|(bone, _)| part.has(*bone)).map(|(_, sphere)| *sphere));
    sphere.filter(|sphere| sphere.center.is_finite() && sphere.radius.is_finite())
}
