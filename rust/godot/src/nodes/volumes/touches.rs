//! What a dancer's areas overlap.

use godot::classes::Area3D;
use godot::prelude::*;
use odori_motion::avatar::spheres::BodyPart;

use super::volume::{DANCER_META, PART_META, Volume};
use crate::backend::bodies::carrier_of;
use crate::convert::{alive, meta_of};

/// One overlap. It holds ids, since any of these nodes may be freed before the touch has ended.
#[derive(Clone, Copy, PartialEq)]
pub struct Touch {
    dancer: InstanceId,
    part: BodyPart,
    other: InstanceId,
    other_dancer: Option<InstanceId>,
    other_part: Option<BodyPart>,
}

impl Touch {
    pub fn to_dictionary(self) -> VarDictionary {
        let node = |id: Option<InstanceId>| alive::<Node>(id).to_variant();
        let name = |part: Option<BodyPart>| StringName::from(part.map_or("", BodyPart::name)).to_variant();
        vdict! {
            "dancer" => &node(Some(self.dancer)),
            "part" => &name(Some(self.part)),
            "other" => &node(Some(self.other)),
            "other_dancer" => &node(self.other_dancer),
            "other_part" => &name(self.other_part),
        }
    }
}

pub fn find(volumes: &[Volume], dancer: &Gd<Node>, player: &Gd<Node>) -> Vec<Touch> {
    let (mut touches, whole) = (Vec::new(), carrier_of(dancer).unwrap_or(dancer.clone()));
    let is_own = |other: &Gd<Node>| *other == whole || whole.is_ancestor_of(other) || player.is_ancestor_of(other);
    for volume in volumes {
        let Some(area) = alive::<Area3D>(volume.body) else { continue };
        let (areas, bodies) = (area.get_overlapping_areas(), area.get_overlapping_bodies());
        let others = areas.iter_shared().map(Gd::upcast::<Node>).chain(bodies.iter_shared().map(Gd::upcast));
        for other in others.filter(|other| !is_own(other)) {
            touches.push(Touch {
                dancer: dancer.instance_id(),
                part: volume.part,
                other: other.instance_id(),
                other_dancer: meta_of::<Variant>(&other, DANCER_META).and_then(|dancer| dancer.object_id_unchecked()),
                other_part: meta_of::<Variant>(&other, PART_META)
                    .and_then(|part| BodyPart::from_name(&part.to_string())),
            });
        }
    }
    touches
}
