//! Little-endian values, and the runs of fields that PMX and PMD share.

use glam::{Vec3, Vec4};

use super::{Body, Joint};

#[derive(Default)]
pub struct Writer {
    pub bytes: Vec<u8>,
}

impl Writer {
    pub fn byte(&mut self, value: u8) {
        self.bytes.push(value);
    }

    /// The low `size` bytes of a value, which serves for signed and unsigned fields alike.
    pub fn integer(&mut self, value: i32, size: u8) {
        self.bytes.extend(value.to_le_bytes().into_iter().take(size.into()));
    }

    pub fn count(&mut self, count: usize, size: u8) {
        self.integer(count as i32, size);
    }

    pub fn floats(&mut self, values: &[f32]) {
        self.bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }

    pub fn vec3s(&mut self, values: &[Vec3]) {
        for value in values {
            self.floats(&value.to_array());
        }
    }

    pub fn vec4s(&mut self, values: &[Vec4]) {
        for value in values {
            self.floats(&value.to_array());
        }
    }

    /// Everything after the body's bone, with its position measured from `origin`.
    pub fn body_fields(&mut self, body: &Body, origin: Vec3) {
        self.byte(body.group);
        self.integer(body.mask.into(), 2);
        self.byte(body.shape as u8);
        self.vec3s(&[body.size, body.position - origin, body.rotation]);
        self.floats(&[body.mass, body.linear_damping, body.angular_damping, body.restitution, body.friction]);
        self.byte(body.mode as u8);
    }

    /// Everything after the joint's bodies.
    pub fn joint_fields(&mut self, joint: &Joint) {
        self.vec3s(&[joint.position, joint.rotation]);
        self.vec3s(&joint.linear_limits);
        self.vec3s(&joint.angular_limits);
        self.vec3s(&[joint.linear_spring, joint.angular_spring]);
    }
}
