//! Rigid bodies that follow the figure, and simulated twin tails and skirt. Radii are in design space.

use glam::{EulerRot, Mat3, Quat, Vec3, vec3};

use super::Builder;
use crate::avatar::bones::Side;
use crate::avatar::figure::{head, skirt};
use crate::avatar::proportions::Region;
use crate::mmd::{Body, BodyMode, Joint, Shape};

const UPPER_BODY: u8 = 0;
const HIPS: u8 = 1;
const LEGS: u8 = 2;
const HAIR: u8 = 3;
const SKIRT: u8 = 4;

impl Builder {
    pub(super) fn add_physics(&mut self) {
        self.add_figure_bodies();
        for side in Side::BOTH {
            self.add_tail(side);
        }
        let panels: Vec<_> = (0..skirt::PANELS).map(|panel| self.add_panel(panel)).collect();
        for (at, panel) in panels.iter().enumerate() {
            self.tie_hems([panel[1], panels[(at + 1) % panels.len()][1]]);
        }
    }

    fn add_figure_bodies(&mut self) {
        for (name, group, center, radius) in
            [("頭", UPPER_BODY, head::CENTER, 0.145), ("下半身", HIPS, Vec3::Y * 0.78, 0.08)]
        {
            self.model.add_body(Body {
                group,
                size: Vec3::X * radius * self.scale(),
                position: self.point(center, Region::Plain),
                ..self.body_on(self.model.bone(name))
            });
        }
        let mut capsules = vec![
            (["上半身", "上半身2"].map(String::from), UPPER_BODY, 0.065),
            (["上半身2", "首"].map(String::from), UPPER_BODY, 0.07),
        ];
        for side in Side::BOTH {
            for (ends, group, radius) in [
                (["腕", "ひじ"], UPPER_BODY, 0.035),
                (["ひじ", "手首"], UPPER_BODY, 0.025),
                (["足", "ひざ"], LEGS, 0.052),
                (["ひざ", "足首"], LEGS, 0.038),
            ] {
                capsules.push((ends.map(|name| side.mmd(name)), group, radius));
            }
        }
        for (ends, group, radius) in capsules {
            let [bone, end] = ends.map(|name| self.model.bone(&name));
            self.model.add_body(Body { group, ..self.capsule(bone, end, radius) });
        }
    }

    fn add_tail(&mut self, side: Side) {
        let mut above = self.model.body("頭");
        for (at, link) in self.strand(&side.node("osage")).windows(2).enumerate() {
            let body = Body {
                group: HAIR,
                mask: !(1 << HAIR | 1 << SKIRT),
                mass: 2.0 * 0.6f32.powi(at as i32),
                ..simulated(self.capsule(link[0], link[1], 0.03), at)
            };
            // A stiff root holds the tail out from the head.
            let (swing, spring) = if at == 0 { (0.17, 100.0) } else { (0.52, 20.0) };
            let limit = vec3(swing, 0.05, swing);
            above = self.hang(body, above, [-limit, limit], Vec3::splat(spring));
        }
    }

    /// Returns its bodies, from the waist down.
    fn add_panel(&mut self, panel: usize) -> Vec<i32> {
        let mut above = self.model.body("下半身");
        let mut bodies = Vec::new();
        for (at, link) in self.strand(&skirt::panel_name(panel)).windows(2).enumerate() {
            let (top, bottom) = (self.position(link[0]), self.position(link[1]));
            let position = top.midpoint(bottom);
            let up = (top - bottom).normalize();
            let inward = -position.with_y(0.0).reject_from(up).normalize();
            let half_width = position.with_y(0.0).length() * 0.35;
            let body = Body {
                group: SKIRT,
                mask: !(1 << HIPS | 1 << HAIR | 1 << SKIRT),
                shape: Shape::Box,
                size: vec3(half_width, top.distance(bottom) / 2.0, 0.008 * self.scale()),
                position,
                rotation: euler(Quat::from_mat3(&Mat3::from_cols(up.cross(inward), up, inward))),
                mass: if at == 0 { 1.0 } else { 0.5 },
                ..simulated(self.body_on(link[0]), at)
            };
            // A positive turn about X lifts the panel. It may hardly sink, which keeps the skirt flared.
            above = self.hang(body, above, [vec3(-0.09, -0.05, -0.17), vec3(1.2, 0.05, 0.17)], Vec3::splat(30.0));
            bodies.push(above);
        }
        bodies
    }

    /// A slack joint between neighbouring panels, so that a leg cannot part them.
    fn tie_hems(&mut self, bodies: [i32; 2]) {
        let [first, second] = bodies.map(|body| &self.model.bodies[body as usize]);
        let (slack, turn) = (Vec3::splat(0.04 * self.scale()), Vec3::splat(0.7));
        self.model.joints.push(Joint {
            name: format!("{}横", first.name),
            bodies,
            position: first.position.midpoint(second.position),
            rotation: first.rotation,
            linear_limits: [-slack, slack],
            angular_limits: [-turn, turn],
            linear_spring: Vec3::splat(10.0),
            ..Joint::default()
        });
    }

    /// Adds a body, jointed at its bone to the body `above`.
    fn hang(&mut self, body: Body, above: i32, angular_limits: [Vec3; 2], angular_spring: Vec3) -> i32 {
        let (name, position, rotation) = (body.name.clone(), self.position(body.bone), body.rotation);
        let index = self.model.add_body(body);
        let bodies = [above, index];
        self.model.joints.push(Joint {
            name,
            bodies,
            position,
            rotation,
            angular_limits,
            angular_spring,
            ..Joint::default()
        });
        index
    }

    fn capsule(&self, bone: i32, end: i32, radius: f32) -> Body {
        let (from, to) = (self.position(bone), self.position(end));
        let along = (to - from).normalize();
        Body {
            shape: Shape::Capsule,
            size: vec3(radius * self.scale(), from.distance(to) * 0.8, 0.0),
            position: from.midpoint(to),
            rotation: euler(Quat::from_rotation_arc(Vec3::Y, along * along.y.signum())),
            ..self.body_on(bone)
        }
    }

    fn body_on(&self, bone: i32) -> Body {
        Body { name: self.model.bones[bone as usize].name.clone(), bone, ..Body::default() }
    }
}

/// Only a chain's first link keeps its bone in place.
fn simulated(body: Body, link: usize) -> Body {
    let mode = if link == 0 { BodyMode::SimulatedRotation } else { BodyMode::Simulated };
    Body { mode, linear_damping: 0.9, angular_damping: 0.99, friction: 0.0, ..body }
}

fn euler(rotation: Quat) -> Vec3 {
    let (y, x, z) = rotation.to_euler(EulerRot::YXZ);
    vec3(x, y, z)
}
