//! A skinned part keeps its own skeleton, so that its hair and cloth can sway. That skeleton follows the avatar's.

use std::sync::Arc;

use glam::Affine3A;
use godot::classes::node::InternalMode;
use godot::classes::{ArrayMesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{AvatarDescription, ConstraintModel};
use odori_motion::pose::constraints;
use odori_motion::pose::rigid_bodies::PartPhysics;
use odori_motion::pose::springs::{Discontinuity, Springs};
use odori_motion::runtime::SpringClock;
use odori_motion::threads::lock;

use super::attach::put_under;
use super::modifiers::SkeletonPose;
use crate::assets::avatar::{
    ATTACHED_META, Avatar, godot_vrm_root, humanoid_of, is_attached, stored_asset, stored_description,
};
use crate::convert::{ToEngine, ToPlain, alive, find_all, transform_within};

/// Puts a part on an avatar.
pub fn attach(avatar: &Avatar, mut part: Gd<Node3D>, clock: SpringClock) -> Result<(), String> {
    let (root, leader) = (part.clone().upcast::<Node>(), avatar.skeleton.clone().upcast::<Node>());
    if root == leader || root.is_ancestor_of(&leader) {
        return Err("an avatar cannot be a part of itself".into());
    }
    let transform = add_follower(avatar, root.clone(), clock)?;
    part.set_transform(transform.engine());
    part.set_meta(ATTACHED_META, &true.to_variant());
    put_under(&root, &leader);
    Ok(())
}

/// The parts under a skeleton that have no follower node. A duplicated avatar has parts but no followers.
pub fn find_loose(skeleton: &Gd<Skeleton3D>) -> Vec<Gd<Node>> {
    let is_loose = |child: &Gd<Node>| child.has_meta(ATTACHED_META) && follower_of(child).is_none();
    skeleton.get_children().iter_shared().filter(is_loose).collect()
}

fn follower_of(part: &Gd<Node>) -> Option<Gd<Node>> {
    part.get_children_ex().include_internal(true).done().iter_shared().find(|child| child.is_class("OdoriPart"))
}

/// Adds the node that makes a part follow an avatar. Returns the part's transform under the avatar's skeleton.
pub fn add_follower(avatar: &Avatar, mut root: Gd<Node>, clock: SpringClock) -> Result<Affine3A, String> {
    let skeleton = find_all::<Skeleton3D>(&root).into_iter().next();
    let skeleton = skeleton.ok_or("it has no Skeleton3D, so it is a prop, which needs a bone to hold it")?;
    let to_root = transform_within(&skeleton.clone().upcast(), &root).plain();
    let whole = Avatar::of_model(&root).filter(|whole| whole.skeleton == skeleton && whole.asset.is_humanoid());
    // Aligns the part with the avatar, so that both stand on the same spot and face the same way.
    let to_leader =
        avatar.rig().to_skeleton * whole.as_ref().map_or(to_root, |whole| whole.rig().to_skeleton.inverse());
    let links = links(avatar, &skeleton, whole.as_ref(), to_leader);
    if links.iter().all(|link| link.leader.is_none()) {
        return Err("none of its bones has the name of one of the avatar's".into());
    }

    let description = stored_description(&skeleton).filter(|_| godot_vrm_root(&skeleton).is_none());
    let own_constraints = |description: &AvatarDescription| {
        let follows = |bone: usize| links.iter().any(|link| link.bone as usize == bone && link.leader.is_some());
        let own: Vec<_> = description.constraints.iter().filter(|it| !follows(it.bone)).copied().collect();
        ConstraintModel::new(&description.skeleton, &own)
    };
    let constraints = description.as_deref().map(own_constraints).unwrap_or_default();
    let springs = description.map(|description| description.springs()).filter(|springs| !springs.is_empty());
    let follower = Gd::from_init_fn(|base| OdoriPart {
        clock,
        last_reading: None,
        leader: avatar.skeleton.instance_id(),
        leader_bone_count: avatar.skeleton.get_bone_count(),
        skeleton: skeleton.instance_id(),
        from_leader: to_leader.inverse(),
        globals: vec![Affine3A::IDENTITY; links.len()],
        links,
        shapes: shape_pairs(&avatar.root, &root),
        constraints,
        springs: springs.map(|springs| Springs::new(Arc::new(springs))),
        bodies: stored_asset(&skeleton).and_then(|asset| PartPhysics::new(asset.mmd()?)),
        base,
    });
    if let Some(earlier) = follower_of(&root) {
        earlier.free();
    }
    root.add_child_ex(&follower).internal(InternalMode::BACK).done();
    avatar.skeleton.clone().connect("skeleton_updated", &follower.callable("_follow"));
    Ok(to_leader * to_root.inverse())
}

/// One of the part's bones. A list of links has parents before their children.
struct Link {
    bone: i32,
    parent: Option<usize>,
    /// The avatar's bone that this bone follows, and this bone's transform in that bone's space.
    leader: Option<(i32, Affine3A)>,
}

fn links(avatar: &Avatar, skeleton: &Gd<Skeleton3D>, whole: Option<&Avatar>, to_leader: Affine3A) -> Vec<Link> {
    let roles = humanoid_of(skeleton, None);
    let stances = whole.map(|whole| [avatar.rig(), whole.rig()].map(|rig| rig.straight_stance()));
    let leader = |bone: i32| {
        let role = roles.iter().find(|(_, index)| **index == Some(bone as usize)).map(|(role, _)| role);
        let by_role = role.and_then(|role| avatar.bone(role));
        let index =
            by_role.or(Some(avatar.skeleton.find_bone(&skeleton.get_bone_name(bone))).filter(|&index| index >= 0))?;
        let (theirs, mut own) = (
            avatar.skeleton.get_bone_global_rest(index).plain(),
            to_leader * skeleton.get_bone_global_rest(bone).plain(),
        );
        // Either the avatar or the part may rest in an A-pose.
        if let Some((role, [their_stance, own_stance])) = role.zip(stances.as_ref()) {
            let to_skeleton = avatar.rig().to_skeleton;
            own = to_skeleton
                * Affine3A::from_quat(their_stance[role].conjugate() * own_stance[role])
                * to_skeleton.inverse()
                * own;
        }
        own.translation = theirs.translation;
        Some((index, theirs.inverse() * own))
    };
    let parent_of = |bone: i32| usize::try_from(skeleton.get_bone_parent(bone)).ok();
    let mut links: Vec<_> = (0..skeleton.get_bone_count())
        .map(|bone| Link { bone, parent: parent_of(bone), leader: leader(bone) })
        .collect();
    links.sort_by_cached_key(|link| std::iter::successors(link.parent, |&bone| parent_of(bone as i32)).count());
    links
}

type Shape = (InstanceId, i32);

/// Pairs the blend shapes that have the same name, as (the avatar's, the part's).
fn shape_pairs(avatar: &Gd<Node>, part: &Gd<Node>) -> Vec<(Shape, Shape)> {
    let shapes = |root: &Gd<Node>| {
        let own = find_all::<MeshInstance3D>(root)
            .into_iter()
            .filter(|mesh| mesh.instance_id() == root.instance_id() || !is_attached(mesh, root));
        let named = |instance: Gd<MeshInstance3D>| {
            let mesh = instance.get_mesh()?.try_cast::<ArrayMesh>().ok()?;
            Some(
                (0..mesh.get_blend_shape_count())
                    .map(move |shape| (mesh.get_blend_shape_name(shape), (instance.instance_id(), shape))),
            )
        };
        own.filter_map(named).flatten().collect::<Vec<_>>()
    };
    let leaders = shapes(avatar);
    shapes(part)
        .into_iter()
        .filter_map(|(name, own)| Some((leaders.iter().find(|leader| leader.0 == name)?.1, own)))
        .collect()
}

#[derive(GodotClass)]
#[class(base = Node, no_init, tool, internal)]
struct OdoriPart {
    clock: SpringClock,
    last_reading: Option<(f64, u64)>,
    leader: InstanceId,
    leader_bone_count: i32,
    skeleton: InstanceId,
    from_leader: Affine3A,
    links: Vec<Link>,
    globals: Vec<Affine3A>,
    shapes: Vec<(Shape, Shape)>,
    constraints: ConstraintModel,
    springs: Option<Springs>,
    bodies: Option<PartPhysics>,
    base: Base<Node>,
}

#[godot_api]
impl OdoriPart {
    /// Copies the avatar's pose to the part. It runs on `skeleton_updated`, the only time at which the avatar's
    /// skeleton shows what its modifiers have done.
    #[func]
    fn _follow(&mut self) {
        let Some((leader, mut skeleton)) = alive::<Skeleton3D>(self.leader).zip(alive::<Skeleton3D>(self.skeleton))
        else {
            return;
        };
        let has_same_bones =
            leader.get_bone_count() >= self.leader_bone_count && skeleton.get_bone_count() as usize == self.links.len();
        if !leader.is_ancestor_of(&skeleton) || !has_same_bones {
            return;
        }
        for &Link { bone, parent, leader: link } in &self.links {
            let parent = parent.map_or(Affine3A::IDENTITY, |parent| self.globals[parent]);
            self.globals[bone as usize] = match link {
                Some((index, offset)) => {
                    let global = self.from_leader * leader.get_bone_global_pose(index).plain() * offset;
                    skeleton.set_bone_pose(bone, (parent.inverse() * global).engine());
                    global
                }
                None => parent * skeleton.get_bone_pose(bone).plain(),
            };
        }
        self.copy_shapes();
        constraints::apply(&self.constraints, &mut SkeletonPose(&mut skeleton));
        self.run_physics(&mut skeleton);
    }
}

impl OdoriPart {
    fn copy_shapes(&self) {
        let mesh = |(id, shape): Shape| alive::<MeshInstance3D>(id).filter(|mesh| shape < mesh.get_blend_shape_count());
        for &(from, to) in &self.shapes {
            if let Some((weight, mut own)) = mesh(from).map(|mesh| mesh.get_blend_shape_value(from.1)).zip(mesh(to))
                && own.get_blend_shape_value(to.1) != weight
            {
                own.set_blend_shape_value(to.1, weight);
            }
        }
    }

    fn run_physics(&mut self, skeleton: &mut Skeleton3D) {
        if !skeleton.is_inside_tree() || (self.springs.is_none() && self.bodies.is_none()) {
            return;
        }
        let (seconds, seeks) = *lock(&self.clock);
        let (delta, discontinuity) = match self.last_reading.replace((seconds, seeks)) {
            Some((last_seconds, last_seeks)) if last_seeks == seeks => {
                ((seconds - last_seconds) as f32, Discontinuity::None)
            }
            _ => (0.0, Discontinuity::Seek),
        };
        let transform = skeleton.get_global_transform_interpolated().plain().into();
        if let Some(springs) = &mut self.springs {
            springs.apply(delta, transform, discontinuity, &mut SkeletonPose(skeleton));
        }
        if let Some(bodies) = &mut self.bodies {
            bodies.apply(delta, transform, discontinuity, &mut SkeletonPose(skeleton));
        }
    }
}
