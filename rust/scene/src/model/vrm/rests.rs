//! Where a file's nodes are at rest.

use glam::{Affine3A, Mat4, Quat, Vec3};
use odori_motion::similarity::Similarity;
use serde_json::Value;

use crate::model::{index, indices, items, number};

/// Computes each node's rest transform in the file's space. The node tree must have been validated.
pub struct RestTransforms<'a> {
    pub nodes: &'a [Value],
    pub parents: Vec<Option<usize>>,
}

impl<'a> RestTransforms<'a> {
    pub fn new(json: &'a Value) -> Self {
        let nodes = items(&json["nodes"]);
        let mut parents = vec![None; nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            for child in indices(&node["children"]) {
                parents[child] = Some(parent);
            }
        }
        Self { nodes, parents }
    }

    pub fn node(&self, value: &Value) -> Option<usize> {
        index(value).filter(|&node| node < self.nodes.len())
    }

    pub fn of(&self, node: usize) -> Affine3A {
        let local = |node: &Value| match node.get("matrix") {
            Some(matrix) => {
                Affine3A::from_mat4(Mat4::from_cols_array(&std::array::from_fn(|at| number(&matrix[at], 0.0))))
            }
            None => {
                let rotation = Quat::from_array(
                    [0, 1, 2, 3].map(|axis| number(&node["rotation"][axis], Quat::IDENTITY.to_array()[axis])),
                );
                Affine3A::from_scale_rotation_translation(
                    vector(&node["scale"], Vec3::ONE),
                    rotation.normalize(),
                    vector(&node["translation"], Vec3::ZERO),
                )
            }
        };
        std::iter::successors(Some(node), |&node| self.parents[node])
            .fold(Affine3A::IDENTITY, |inner, node| local(&self.nodes[node]) * inner)
    }

    pub fn rotation(&self, node: usize) -> Quat {
        self.of(node).to_scale_rotation_translation().1.normalize()
    }

    /// The node's scale, or the mean of its axes'.
    pub fn scale(&self, node: usize) -> f32 {
        Similarity::from(self.of(node)).scale
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.of(node).translation.into()
    }
}

pub fn vector(value: &Value, default: Vec3) -> Vec3 {
    Vec3::from_array(
        [0, 1, 2].map(|axis| number(value.get(["x", "y", "z"][axis]).unwrap_or(&value[axis]), default[axis])),
    )
}
