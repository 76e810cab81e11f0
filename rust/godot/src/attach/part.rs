//! A skinned part keeps its own skeleton, so that its hair and cloth can sway, and that follows the avatar's.

use glam::Affine3A;
use godot::classes::node::InternalMode;
use godot::classes::{ArrayMesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::pose::springs::{Discontinuity, Springs};

use crate::avatar::{Avatar, Traits, godot_vrm_root, humanoid_of};
use crate::convert::{ToEngine, ToPlain, alive, subtree, transform_within};
use crate::player::{VmdPlayer, run_springs};

pub fn part(avatar: &Avatar, player: InstanceId, part: &Gd<Node3D>) -> Result<(), String> {
    let (mut root, mut leader) = (part.clone().upcast::<Node>(), avatar.skeleton.clone());
    if root == leader.clone().upcast() || root.is_ancestor_of(&leader) {
        return Err("an avatar cannot be a part of itself".into());
    }
    let skeleton = subtree(&root).into_iter().find_map(|node| node.try_cast::<Skeleton3D>().ok());
    let skeleton = skeleton.ok_or("it has no Skeleton3D, so it is a prop, which needs a bone to hold it")?;
    let whole = Avatar::find(&root, None).ok().filter(|whole| whole.skeleton == skeleton);
    // Both stand on one spot and face one way.
    let to_leader = match &whole {
        Some(whole) => avatar.rig.to_skeleton * whole.rig.to_skeleton.inverse(),
        None => avatar.rig.to_skeleton * transform_within(&skeleton.clone().upcast(), &root).plain(),
    };
    let links = links(avatar, &skeleton, whole.as_ref(), to_leader);
    if links.iter().all(|link| link.leader.is_none()) {
        return Err("none of its bones has the name of one of the avatar's".into());
    }

    let springs =
        Traits::stored_on(&skeleton).filter(|traits| !traits.springs.is_empty() && godot_vrm_root(&skeleton).is_none());
    let follower = Gd::from_init_fn(|base| OdoriPart {
        player,
        clock: None,
        leader: leader.instance_id(),
        skeleton: skeleton.instance_id(),
        from_leader: to_leader.inverse(),
        globals: vec![Affine3A::IDENTITY; links.len()],
        links,
        shapes: shape_pairs(&avatar.root, &root),
        springs: springs.map(|traits| Springs::new(traits.springs.clone())),
        base,
    });
    part.clone().set_transform((to_leader * transform_within(&skeleton.upcast(), &root).plain().inverse()).engine());
    root.set_meta(super::META, &true.to_variant());
    let earlier = root.get_children_ex().include_internal(true).done();
    earlier.iter_shared().filter(|child| child.is_class("OdoriPart")).for_each(Gd::free);
    root.add_child_ex(&follower).internal(InternalMode::BACK).done();
    leader.connect("skeleton_updated", &follower.callable("_follow"));
    super::put_under(&root, &leader.upcast());
    Ok(())
}

/// Parents first.
struct Link {
    bone: i32,
    parent: Option<usize>,
    /// The avatar's bone, and this one in its space.
    leader: Option<(i32, Affine3A)>,
}

fn links(avatar: &Avatar, skeleton: &Gd<Skeleton3D>, whole: Option<&Avatar>, to_leader: Affine3A) -> Vec<Link> {
    let roles = humanoid_of(skeleton, None);
    let stances = whole.map(|whole| [&avatar.rig, &whole.rig].map(|rig| rig.straight_stance()));
    let leader = |bone: i32| {
        let role = roles.iter().find(|(_, index)| **index == Some(bone as usize)).map(|(role, _)| role);
        let by_role = role.and_then(|role| avatar.humanoid[role]).map(|index| index as i32);
        let index =
            by_role.or(Some(avatar.skeleton.find_bone(&skeleton.get_bone_name(bone))).filter(|&index| index >= 0))?;
        let (theirs, mut own) = (
            avatar.skeleton.get_bone_global_rest(index).plain(),
            to_leader * skeleton.get_bone_global_rest(bone).plain(),
        );
        // One of the two may rest in an A-pose.
        if let Some((role, [their_stance, own_stance])) = role.zip(stances.as_ref()) {
            let to_skeleton = avatar.rig.to_skeleton;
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

/// Each of the part's blend shapes, after the avatar's of the same name.
fn shape_pairs(avatar: &Gd<Node>, part: &Gd<Node>) -> Vec<(Shape, Shape)> {
    let shapes = |root: &Gd<Node>| {
        let own = subtree(root).into_iter().filter(|node| !super::is_attached(node, root));
        let named = |instance: Gd<MeshInstance3D>| {
            let mesh = instance.get_mesh()?.try_cast::<ArrayMesh>().ok()?;
            Some(
                (0..mesh.get_blend_shape_count())
                    .map(move |shape| (mesh.get_blend_shape_name(shape), (instance.instance_id(), shape))),
            )
        };
        own.filter_map(|node| named(node.try_cast().ok()?)).flatten().collect::<Vec<_>>()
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
    player: InstanceId,
    /// The player's, as last seen.
    clock: Option<(f64, u64)>,
    leader: InstanceId,
    skeleton: InstanceId,
    from_leader: Affine3A,
    links: Vec<Link>,
    globals: Vec<Affine3A>,
    shapes: Vec<(Shape, Shape)>,
    springs: Option<Springs>,
    base: Base<Node>,
}

#[godot_api]
impl OdoriPart {
    /// Only in this signal does the avatar's skeleton show what its modifiers have done.
    #[func]
    fn _follow(&mut self) {
        let Some((leader, mut skeleton)) = alive::<Skeleton3D>(self.leader).zip(alive::<Skeleton3D>(self.skeleton))
        else {
            return;
        };
        if !leader.is_ancestor_of(&skeleton) || skeleton.get_bone_count() as usize != self.links.len() {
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
        let mesh = |(id, shape): Shape| alive::<MeshInstance3D>(id).filter(|mesh| shape < mesh.get_blend_shape_count());
        for &(from, to) in &self.shapes {
            if let Some((weight, mut own)) = mesh(from).map(|mesh| mesh.get_blend_shape_value(from.1)).zip(mesh(to))
                && own.get_blend_shape_value(to.1) != weight
            {
                own.set_blend_shape_value(to.1, weight);
            }
        }
        let Some((seconds, seeks)) = alive::<VmdPlayer>(self.player).map(|player| player.bind().spring_clock) else {
            return;
        };
        let (delta, cut) = match self.clock.replace((seconds, seeks)) {
            Some(before) if before.1 == seeks => ((seconds - before.0) as f32, Discontinuity::None),
            _ => (0.0, Discontinuity::Seek),
        };
        self.springs.iter_mut().for_each(|springs| run_springs(&mut skeleton, springs, delta, cut));
    }
}
