//! `HitVolumes`: spheres that follow a dancer's body, and what touches them.

mod ball;
mod fit;

use std::sync::Arc;

use glam::Vec3;
use godot::classes::node::InternalMode;
use godot::classes::{Area3D, CollisionObject3D, PhysicsBody3D};
use godot::prelude::*;
use odori_motion::avatar::spheres::{BodyPart, Sphere};
use odori_motion::humanoid::HumanBone;
use odori_motion::problem::Problem;

use crate::avatar::Avatar;
use crate::convert::{ToEngine, ToPlain, alive, is_editor};
use crate::player::{VmdPlayer, carrier_of, own_bodies};
use crate::problems;
use ball::{Ball, DANCER_META, PART_META};
use fit::Fit;

/// Spheres around a dancer's body that follow its pose. Add it as a child of a [VmdPlayer].
///
/// ```gdscript
/// var volumes := HitVolumes.new()
/// player.add_child(volumes)
/// volumes.touch_started.connect(func(touch): print(touch.part, " is hit by ", touch.other))
/// ```
///
/// They are fitted to the skinned vertices, without hair and clothes that sway. Each area or body has the metadata
/// `odori_dancer` and `odori_part`, for your own areas and rays to read.
#[derive(GodotClass)]
#[class(base = Node, init, tool)]
pub struct HitVolumes {
    /// What the spheres are to physics: one of the `MODE_*` constants.
    #[export(enum = (Off = 0, Areas = 1, Solid = 2))]
    #[var(set)]
    #[init(val = Self::MODE_AREAS)]
    mode: i32,
    /// Any of `Body`, `Upper`, `Middle`, `Lower` and the humanoid bones' names. `Bones` stands for each bone.
    #[export]
    #[var(set)]
    #[init(val = ["Upper", "Middle", "Lower"].map(GString::from).into())]
    parts: PackedStringArray,
    /// The layers that the spheres are on.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_layer: u32,
    /// The layers that they notice.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_mask: u32,
    /// Draws the spheres.
    #[export]
    #[var(set)]
    overlay: bool,

    fitted: Option<(Avatar, Arc<Fit>)>,
    /// `None` until the next tick makes them.
    balls: Option<Vec<Ball>>,
    old_balls: Vec<Ball>,
    /// Each bone's sphere in the world.
    placed: Vec<(HumanBone, Sphere)>,
    touches: Vec<Touch>,
    /// Ticks until physics knows what new spheres touch. Until then the old touches stand.
    settling: u8,
    /// The player whose pose it keeps exact.
    watched: Option<InstanceId>,
    base: Base<Node>,
}

#[derive(Clone, Copy, PartialEq)]
struct Touch {
    part: BodyPart,
    other: InstanceId,
    other_dancer: Option<InstanceId>,
    other_part: Option<BodyPart>,
}

#[godot_api]
impl INode for HitVolumes {
    fn enter_tree(&mut self) {
        self.fitted = None;
        self.remake();
    }

    fn exit_tree(&mut self) {
        self.watch(false);
    }

    #[func(gd_self)]
    fn physics_process(mut this: Gd<Self>, _delta: f64) {
        if this.bind().is_on() {
            this.bind_mut().fitted();
        }
        if this.bind().balls.is_none() {
            Self::build(&mut this);
        }
        if !this.is_instance_valid() {
            return;
        }
        this.bind_mut().move_balls();
        let settling = this.bind().settling;
        if settling > 0 {
            return this.bind_mut().settling = settling - 1;
        }
        let now = this.bind().find_touches();
        let before = std::mem::replace(&mut this.bind_mut().touches, now.clone());
        for (signal, list, others) in [("touch_ended", &before, &now), ("touch_started", &now, &before)] {
            for touch in list.iter().filter(|touch| !others.contains(touch)) {
                if this.is_instance_valid() {
                    let touch = this.bind().describe(touch);
                    this.emit_signal(signal, vslice![touch]);
                }
            }
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.player().is_none().then(|| GString::from("Make this a child of a VmdPlayer.")).into_iter().collect()
    }
}

#[godot_api]
impl HitVolumes {
    /// Nothing. Without the overlay it costs nothing, and [method get_sphere] still answers.
    #[constant]
    const MODE_OFF: i32 = 0;
    /// [Area3D]s, which report touches.
    #[constant]
    const MODE_AREAS: i32 = 1;
    /// [AnimatableBody3D]s, which push rigid bodies.
    #[constant]
    const MODE_SOLID: i32 = 2;

    /// An area or a body that is not the dancer's own has entered a part. `touch` has `dancer`, which is the
    /// player's target, `part` and `other`. If that is another dancer's sphere, `other_dancer` and `other_part` say so.
    #[signal]
    fn touch_started(touch: VarDictionary);

    /// It has left again. What has been freed is `null` in `touch`.
    #[signal]
    fn touch_ended(touch: VarDictionary);

    /// What touches the dancer, as of the last physics tick, each as in [signal touch_started].
    #[func]
    fn get_touches(&self) -> Array<VarDictionary> {
        self.touches.iter().map(|touch| self.describe(touch)).collect()
    }

    /// `{center, radius}` of one part in the world, as posed now. Empty if no vertex belongs to it.
    #[func]
    fn get_sphere(&mut self, part: StringName) -> VarDictionary {
        self.place_bones();
        let sphere = BodyPart::from_name(&part.to_string()).and_then(|part| sphere_of(part, &self.placed));
        sphere
            .map(|sphere| vdict! { "center" => Vec3::from(sphere.center).engine(), "radius" => sphere.radius })
            .unwrap_or_default()
    }

    #[func]
    fn set_mode(&mut self, mode: i32) {
        self.mode = mode;
        self.remake();
    }

    #[func]
    fn set_parts(&mut self, parts: PackedStringArray) {
        self.parts = parts;
        self.remake();
    }

    #[func]
    fn set_collision_layer(&mut self, layer: u32) {
        self.collision_layer = layer;
        self.bodies().for_each(|mut body| body.set_collision_layer(layer));
    }

    #[func]
    fn set_collision_mask(&mut self, mask: u32) {
        self.collision_mask = mask;
        self.bodies().for_each(|mut body| body.set_collision_mask(mask));
    }

    #[func]
    fn set_overlay(&mut self, overlay: bool) {
        self.overlay = overlay;
        self.remake();
    }
}

impl HitVolumes {
    fn player(&self) -> Option<Gd<VmdPlayer>> {
        self.base().get_parent()?.try_cast().ok()
    }

    fn bodies(&self) -> impl Iterator<Item = Gd<CollisionObject3D>> {
        self.balls.iter().flatten().filter_map(|ball| alive(ball.body))
    }

    /// Physics forbids adding and removing bodies in its own signals, so that waits for the next tick.
    fn remake(&mut self) {
        self.old_balls.extend(self.balls.take().into_iter().flatten());
        self.base_mut().set_physics_process(true);
    }

    fn watch(&mut self, is_wanted: bool) {
        alive::<VmdPlayer>(self.watched.take()).into_iter().for_each(|mut player| player.bind_mut().watchers -= 1);
        if let Some(mut player) = self.player().filter(|_| is_wanted) {
            player.bind_mut().watchers += 1;
            player.bind_mut().unsettle_ground();
            self.watched = Some(player.instance_id());
        }
    }

    fn fitted(&mut self) -> Option<&(Avatar, Arc<Fit>)> {
        if self.fitted.as_ref().is_none_or(|(avatar, _)| !avatar.is_current()) {
            let avatar = self.player().and_then(|mut player| player.bind_mut().own_avatar());
            self.fitted = avatar.map(|avatar| (avatar.clone(), fit::fit(&avatar)));
            self.remake();
        }
        self.fitted.as_ref()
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

    fn build(this: &mut Gd<Self>) {
        let (old, new, own) = {
            let mut volumes = this.bind_mut();
            volumes.place_bones_if_on();
            let is_on = volumes.is_on();
            let dancer = volumes.fitted.as_ref().map(|(avatar, _)| avatar.root.clone()).filter(|_| is_on);
            let parts = volumes.wanted_parts();
            let balls: Vec<_> =
                dancer.iter().flat_map(|dancer| parts.iter().map(|&part| Ball::new(part, &volumes, dancer))).collect();
            let new: Vec<_> = balls.iter().flat_map(Ball::nodes).collect();
            volumes.settling = if balls.is_empty() || volumes.touches.is_empty() { 0 } else { 2 };
            volumes.balls = Some(balls);
            volumes.move_balls();
            volumes.watch(is_on);
            volumes.base_mut().set_physics_process(is_on);
            let own: Vec<_> = dancer
                .zip(volumes.watched)
                .into_iter()
                .flat_map(|(dancer, player)| own_bodies(&dancer, player))
                .collect();
            (std::mem::take(&mut volumes.old_balls), new, own)
        };
        old.iter().flat_map(Ball::nodes).for_each(Gd::free);
        let own: Vec<_> = own
            .into_iter()
            .filter(Gd::is_instance_valid)
            .filter_map(|body| body.try_cast::<PhysicsBody3D>().ok())
            .collect();
        for node in new {
            if let Ok(mut solid) = node.clone().try_cast::<PhysicsBody3D>() {
                for mut body in own.iter().filter(|body| body.is_instance_valid()).cloned() {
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

    fn place_bones(&mut self) {
        self.placed.clear();
        self.fitted();
        let Some((avatar, fit)) = self.fitted.as_ref().filter(|(avatar, _)| avatar.skeleton.is_inside_tree()) else {
            return;
        };
        let world = avatar.skeleton.get_global_transform().plain();
        self.placed.extend(fit.iter().map(|&(bone, index, sphere)| {
            let place = world * avatar.skeleton.get_bone_global_pose(index).plain();
            let scale =
                [place.x_axis, place.y_axis, place.z_axis].map(|axis| axis.length()).into_iter().fold(0.0, f32::max);
            (bone, Sphere { center: place.transform_point3a(sphere.center), radius: sphere.radius * scale })
        }));
    }

    fn is_on(&self) -> bool {
        (self.mode != Self::MODE_OFF && !is_editor()) || self.overlay
    }

    fn place_bones_if_on(&mut self) {
        if self.is_on() {
            self.place_bones();
        }
    }

    fn move_balls(&mut self) {
        self.place_bones_if_on();
        for ball in self.balls.iter_mut().flatten() {
            sphere_of(ball.part, &self.placed).into_iter().for_each(|sphere| ball.place(sphere));
        }
    }

    fn find_touches(&self) -> Vec<Touch> {
        let mut touches = Vec::new();
        let Some((dancer, player)) = self.fitted.as_ref().map(|(avatar, _)| &avatar.root).zip(self.player()) else {
            return touches;
        };
        let whole = carrier_of(dancer).unwrap_or(dancer.clone());
        for (part, area) in
            self.balls.iter().flatten().filter_map(|ball| Some((ball.part, alive::<Area3D>(ball.body)?)))
        {
            let (areas, bodies) = (area.get_overlapping_areas(), area.get_overlapping_bodies());
            for other in areas.iter_shared().map(Gd::upcast::<Node>).chain(bodies.iter_shared().map(Gd::upcast)) {
                if !(other == whole || whole.is_ancestor_of(&other) || player.is_ancestor_of(&other)) {
                    let meta = |name| other.has_meta(name).then(|| other.get_meta(name));
                    let other_dancer = meta(DANCER_META).and_then(|dancer| dancer.object_id());
                    let other_part = meta(PART_META).and_then(|part| BodyPart::from_name(&part.to_string()));
                    touches.push(Touch { part, other: other.instance_id(), other_dancer, other_part });
                }
            }
        }
        touches
    }

    fn describe(&self, touch: &Touch) -> VarDictionary {
        let node = |id: Option<InstanceId>| alive::<Node>(id).to_variant();
        let name = |part: Option<BodyPart>| StringName::from(part.map_or("", BodyPart::name)).to_variant();
        vdict! {
            "dancer" => &node(self.fitted.as_ref().map(|(avatar, _)| avatar.root.instance_id_unchecked())),
            "part" => &name(Some(touch.part)),
            "other" => &node(Some(touch.other)),
            "other_dancer" => &node(touch.other_dancer),
            "other_part" => &name(touch.other_part),
        }
    }
}

fn sphere_of(part: BodyPart, placed: &[(HumanBone, Sphere)]) -> Option<Sphere> {
    Sphere::around(placed.iter().filter(|(bone, _)| part.has(*bone)).map(|(_, sphere)| *sphere))
}
