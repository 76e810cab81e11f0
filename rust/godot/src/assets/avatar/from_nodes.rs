//! Describes an avatar that Odori did not load, from its meshes and whatever godot-vrm's importer left.

use glam::{Quat, Vec3};
use godot::classes::animation::{InterpolationType, TrackType};
use godot::classes::{Animation, AnimationPlayer, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{
    AvatarDescription, Collider, ColliderKind, Constraint, ConstraintKind, Expression, GazeModel, Meta, Override,
    RangeMap, RestAxes, Skeleton, SpringJoint,
};

use super::builder::DescriptionBuilder;
use super::materials::to_vector;
use crate::assets::toon;
use crate::convert::{ToPlain, ancestors, meta_of};

/// The name of the node in which godot-vrm runs its constraints.
pub const CONSTRAINT_APPLIER: &str = "BoneNodeConstraintApplier";
/// godot-vrm scales each weight by this.
const NEARLY_ONE: f32 = 0.99999;
const LEAF_TAIL_LENGTH: f32 = 0.07;

/// The root of the godot-vrm scene that holds this skeleton, if there is one.
pub fn godot_vrm_root(skeleton: &Gd<Skeleton3D>) -> Option<Gd<Node>> {
    ancestors(skeleton).find(|node| !node.get("vrm_meta").is_nil())
}

pub fn describe(root: &Gd<Node>, skeleton: &Gd<Skeleton3D>, bones: Skeleton) -> AvatarDescription {
    let Some(root) = godot_vrm_root(skeleton) else {
        return DescriptionBuilder::new(root, skeleton, bones, &[]).description;
    };
    let mut builder = DescriptionBuilder::new(&root, skeleton, bones, &[]);
    for material in &builder.materials {
        toon::godot_vrm::draw_outline_first(material);
    }
    let vrm_meta = root.get("vrm_meta").try_to::<Gd<Object>>().ok();
    if let Some(animator) = root.try_get_node_as::<AnimationPlayer>("AnimationPlayer") {
        for name in animator.get_animation_list().as_slice().iter().map(GString::to_string) {
            let is_expression = name != "RESET" && !(name.starts_with("look") && name.ends_with("Raw"));
            if let Some(animation) = animator.get_animation(&name).filter(|_| is_expression) {
                let expression = expression(name, &animation, &root, &mut builder);
                builder.description.expressions.push(expression);
            }
        }
        let is_v0 = vrm_meta.as_ref().is_some_and(|meta| meta.get("spec_version").to_string().starts_with('0'));
        builder.description.gaze = gaze(&animator, is_v0);
    }
    let secondary = root.get_node_or_null("secondary");
    let (spring_joints, colliders) = secondary.map(|node| springs(&root, &node, skeleton)).unwrap_or_default();
    let applier = root.get_node_or_null(CONSTRAINT_APPLIER);
    let given = applier.map(|applier| objects(&applier.upcast(), "constraints")).unwrap_or_default();
    let constraints = given.iter().filter_map(|given| constraint(given, skeleton)).collect();
    AvatarDescription { constraints, spring_joints, colliders, meta: vrm_meta.map(meta), ..builder.description }
}

fn expression(
    name: String,
    animation: &Gd<Animation>,
    root: &Gd<Node>,
    builder: &mut DescriptionBuilder,
) -> Expression {
    let kind = |key: &str| {
        if animation.has_meta(key) { Override::from_name(&animation.get_meta(key).to_string()) } else { Override::None }
    };
    let overrides = ["vrm_override_blink", "vrm_override_mouth", "vrm_override_look_at"].map(kind);
    let mut expression = Expression { name, overrides, ..Expression::default() };
    // An expression's tracks have one key each. A track with more belongs to a real animation.
    for track in (0..animation.get_track_count()).filter(|&track| animation.track_get_key_count(track) == 1) {
        let path = animation.track_get_path(track).to_string();
        let Some((node, property)) = path.split_once(':') else { continue };
        let Some(instance) = root.try_get_node_as::<MeshInstance3D>(node) else { continue };
        let Some((target, _)) = to_vector(&animation.track_get_key_value(track, 0)) else { continue };
        expression.is_binary |= animation.track_get_interpolation_type(track) == InterpolationType::NEAREST;
        if animation.track_get_type(track) == TrackType::BLEND_SHAPE {
            let shape = builder.shape(&instance, instance.clone().find_blend_shape_by_name(property));
            expression.shapes.extend(shape.map(|shape| (shape, (target.x / NEARLY_ONE).min(1.0))));
        } else if let Some((surface, property)) =
            property.strip_prefix("mesh:surface_").and_then(|rest| rest.split_once("/material:"))
        {
            let surface = surface
                .parse()
                .ok()
                .filter(|surface| (0..instance.get_surface_override_material_count()).contains(surface));
            let material = surface.and_then(|surface| instance.get_mesh()?.surface_get_material(surface));
            let value =
                material.and_then(|material| builder.value(&material, property.trim_start_matches("next_pass:")));
            if let Some(value) = value.filter(|&value| expression.values.iter().all(|bind| bind.0 != value)) {
                expression.values.push((value, target));
            }
        }
    }
    expression
}

/// godot-vrm keeps each range map as one key: the input in its time, and the output in its value.
fn gaze(animator: &Gd<AnimationPlayer>, is_v0: bool) -> Option<GazeModel> {
    let animation = |name: &str| animator.has_animation(name).then(|| animator.get_animation(name)).flatten();
    let is_keyed = |animation: &Gd<Animation>| animation.get_track_count() > 0 && animation.track_get_key_count(0) > 0;
    let by_expression = animation("lookLeft").filter(is_keyed)?.track_get_type(0) != TrackType::ROTATION_3D;
    let range = |name: &str| {
        let Some(animation) = animation(name).filter(is_keyed) else { return RangeMap { input: 90.0, output: 0.0 } };
        let time = animation.track_get_key_time(0, 0) as f32;
        let input = if time > 0.0 { time * if is_v0 { 90.0 } else { 180.0 } } else { 90.0 };
        let ahead = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
        let degrees = animation
            .track_get_key_value(0, 0)
            .try_to::<Quaternion>()
            .map(|rotation| rotation.plain().angle_between(ahead).to_degrees());
        RangeMap {
            input,
            output: degrees.map_or(1.0, |degrees| if is_v0 { degrees } else { degrees / time.max(1e-3) }),
        }
    };
    // The first track is the left eye's.
    Some(GazeModel {
        by_expression,
        outer: range("lookLeft"),
        inner: range("lookRight"),
        up: range("lookUp"),
        down: range("lookDown"),
    })
}

fn meta(meta: Gd<Object>) -> Meta {
    let text = |key: &str| meta.get(key).try_to::<GString>().unwrap_or_default().to_string();
    let first = |keys: [&str; 2]| keys.map(text).into_iter().find(|text| !text.is_empty()).unwrap_or_default();
    let (authors, is_v0) =
        (meta.get("authors").try_to::<PackedStringArray>().unwrap_or_default(), text("spec_version").starts_with('0'));
    let permission = match text("allowed_user_name").as_str() {
        "Everyone" => "everyone",
        "ExplicitlyLicensedPerson" => "onlySeparatelyLicensedPerson",
        _ => "onlyAuthor",
    };
    let commercial = match text("commercial_usage_type").as_str() {
        "AllowCorporation" => "corporation",
        "PersonalProfit" => "personalProfit",
        _ => "personalNonProfit",
    };
    Meta {
        name: text("title"),
        authors: authors.as_slice().iter().map(GString::to_string).collect(),
        copyright: String::new(),
        contact: text("contact_information"),
        licence_name: if is_v0 { text("license_name").replace('_', " ") } else { "VRM Public License 1.0".into() },
        licence_url: first(["other_license_url", "license_url"]),
        avatar_permission: permission.into(),
        commercial_usage: commercial.into(),
        requires_credit: text("credit_notation") != "Unnecessary" && text("license_name") != "CC0",
        allows_redistribution: ["Disallow", "Allow"]
            .iter()
            .position(|word| *word == text("allow_redistribution"))
            .map(|index| index == 1),
    }
}

fn objects(owner: &Gd<Object>, property: &str) -> Vec<Gd<Object>> {
    let list = owner.get(property).try_to::<AnyArray>();
    list.iter().flat_map(|list| list.iter_shared().filter_map(|item| item.try_to().ok()).collect::<Vec<_>>()).collect()
}

fn constraint(given: &Gd<Object>, skeleton: &Gd<Skeleton3D>) -> Option<Constraint> {
    // godot-vrm gives the bones new axes, and keeps each one's rotation from those to the file's.
    let differences = meta_of::<AnyArray>(skeleton, "vrm_pose_diffs")?;
    let imported = |bone: i32| skeleton.get_bone_global_rest(bone).plain().to_scale_rotation_translation().1;
    let in_file = |bone: i32| {
        let difference = differences.get(usize::try_from(bone).ok()?)?.try_to::<Basis>().ok()?;
        Some(imported(bone) * Transform3D::new(difference, Vector3::ZERO).plain().to_scale_rotation_translation().1)
    };
    let [bone, source] = ["target_bone_name", "source_bone_name"].map(|property| {
        let bone = skeleton.find_bone(&given.get(property).to_string());
        let in_file_here = in_file(bone)?;
        let parent_in_file = in_file(skeleton.get_bone_parent(bone)).unwrap_or_default();
        Some((bone as usize, RestAxes { in_file: in_file_here, parent_in_file, imported: imported(bone) }))
    });
    let axes = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    let axis = *axes.get(given.get("aim_or_roll_axis").try_to::<u32>().ok()? as usize)?;
    let kind = match given.get("constraint_type").try_to::<i64>().ok()? {
        1 => ConstraintKind::Aim(axis),
        2 => ConstraintKind::Roll(axis),
        3 => ConstraintKind::Rotation,
        _ => return None,
    };
    Some(Constraint::from_file(kind, given.get("weight").try_to_relaxed().unwrap_or(1.0), bone?, source?))
}

fn springs(root: &Gd<Node>, secondary: &Gd<Node>, skeleton: &Gd<Skeleton3D>) -> (Vec<SpringJoint>, Vec<Collider>) {
    let bone = |name: &dyn ToString| usize::try_from(skeleton.find_bone(&name.to_string())).ok();
    let number = |value: Variant| value.try_to_relaxed::<f32>().unwrap_or(1.0);
    let vector = |value: Variant| value.try_to::<Vector3>().map_or(Vec3::ZERO, ToPlain::plain);
    let (mut joints, mut colliders) = (Vec::new(), Vec::<Gd<Object>>::new());

    for spring in objects(&secondary.clone().upcast(), "spring_bones") {
        let groups =
            if root.get("disable_colliders").booleanize() { Vec::new() } else { objects(&spring, "collider_groups") };
        let own_colliders: Vec<_> = (groups.iter().flat_map(|group| objects(group, "colliders")))
            .map(|collider| {
                colliders.iter().position(|known| *known == collider).unwrap_or_else(|| {
                    colliders.push(collider);
                    colliders.len() - 1
                })
            })
            .collect();
        let names = spring.get("joint_nodes").try_to::<PackedStringArray>().unwrap_or_default();
        for (index, pair) in names.as_slice().windows(2).enumerate() {
            let Some(head) = bone(&pair[0]) else { continue };
            // A list of values for each joint may be short or empty.
            let per_joint = |scale: &str, list: &str| {
                let list = spring.get(list).try_to::<PackedFloat64Array>().unwrap_or_default();
                number(spring.get(scale)) * list.get(index).or(list.as_slice().last().copied()).unwrap_or(1.0) as f32
            };
            let own_direction =
                spring.get("gravity_dir").try_to::<PackedVector3Array>().ok().and_then(|list| list.get(index));
            let direction = own_direction.map_or_else(|| vector(spring.get("gravity_dir_default")), ToPlain::plain);
            let rest = |bone: usize| skeleton.get_bone_global_rest(bone as i32).plain();
            let at = rest(head).translation;
            let onward = || {
                at + (at
                    - usize::try_from(skeleton.get_bone_parent(head as i32))
                        .map_or(at, |parent| rest(parent).translation))
                .normalize_or_zero()
                    * LEAF_TAIL_LENGTH
            };
            joints.push(SpringJoint {
                bone: head,
                tail: rest(head)
                    .inverse()
                    .transform_point3a(bone(&pair[1]).map_or_else(onward, |next| rest(next).translation))
                    .into(),
                stiffness: per_joint("stiffness_scale", "stiffness_force"),
                drag: per_joint("drag_force_scale", "drag_force"),
                gravity: direction
                    * per_joint("gravity_scale", "gravity_power")
                    * number(root.get("springbone_gravity_multiplier")),
                radius: per_joint("hit_radius_scale", "hit_radius"),
                center: bone(&spring.get("center_bone")),
                colliders: own_colliders.clone(),
                ..SpringJoint::default()
            });
        }
    }
    let colliders = colliders.iter().map(|collider| Collider {
        bone: bone(&collider.get("bone")).unwrap_or(usize::MAX),
        kind: ColliderKind::Outside,
        offset: vector(collider.get("offset")),
        tail: vector(collider.get(if collider.get("is_capsule").booleanize() { "tail" } else { "offset" })),
        radius: number(collider.get("radius")),
    });
    (joints, colliders.collect())
}
