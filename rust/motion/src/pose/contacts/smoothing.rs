//! Finds a path through a run of frames that meets each frame's needs with little acceleration, and is zero elsewhere.
//!
//! This is the alternating direction method of multipliers. Each round smooths the path, has each frame correct its own
//! value, and carries what was corrected into the next round as a force on the path.

use std::ops::{Add, Mul, Sub};

/// The cost of a path's acceleration and of its size, against that of its distance from the frames' own values.
/// The fourth root of their ratio is how many frames a correction takes to set in, which is about five.
const STIFFNESS: f32 = 20.0;
const PULL_TO_ZERO: f32 = 0.03;

pub trait Value: Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> {}

impl<T: Copy + Default + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Value for T {}

/// `N` paths of `length` frames. `correct` moves a frame's values to the nearest ones that meet its needs.
pub fn smooth_paths<T: Value, const N: usize>(
    length: usize,
    rounds: usize,
    mut correct: impl FnMut(usize, [T; N]) -> [T; N],
) -> Vec<[T; N]> {
    let filter = Filter::new(length);
    let mut path = vec![[T::default(); N]; length];
    let mut forces = path.clone();
    for _ in 0..rounds {
        for (frame, (values, force)) in path.iter_mut().zip(&mut forces).enumerate() {
            let pressed: [T; N] = std::array::from_fn(|lane| values[lane] + force[lane]);
            let corrected = correct(frame, pressed);
            *force = std::array::from_fn(|lane| pressed[lane] - corrected[lane]);
            *values = std::array::from_fn(|lane| corrected[lane] - force[lane]);
        }
        filter.apply(&mut path);
    }
    path
}

/// The smoothing step's five-banded matrix, factored as L·D·Lᵀ. Each row has its two entries of L, and 1/D.
struct Filter(Vec<[f32; 3]>);

impl Filter {
    fn new(length: usize) -> Self {
        // Each row holds the diagonal, and then the two entries to the left of it.
        let mut bands = vec![[1.0 + PULL_TO_ZERO, 0.0, 0.0]; length];
        let acceleration = [1.0, -2.0, 1.0];
        for first in 0..length.saturating_sub(2) {
            for row in 0..3 {
                for column in 0..=row {
                    bands[first + row][row - column] += STIFFNESS * acceleration[row] * acceleration[column];
                }
            }
        }
        let (mut rows, mut before) = (Vec::with_capacity(length), [[0.0; 3]; 2]);
        for [diagonal, near, far] in bands {
            let [[last_near, _, last_inverse], [_, _, inverse]] = before;
            let near = near - far * last_near;
            let (own_near, own_far) = (near * last_inverse, far * inverse);
            let row = [own_near, own_far, 1.0 / (diagonal - own_near * near - own_far * far)];
            before = [row, before[0]];
            rows.push(row);
        }
        Self(rows)
    }

    fn apply<T: Value, const N: usize>(&self, path: &mut [[T; N]]) {
        let mut before = [[T::default(); N]; 2];
        for (values, &[near, far, _]) in path.iter_mut().zip(&self.0) {
            *values = std::array::from_fn(|lane| values[lane] - before[1][lane] * far - before[0][lane] * near);
            before = [*values, before[0]];
        }
        let mut owed = [[T::default(); N]; 2];
        for (values, &[near, far, inverse]) in path.iter_mut().zip(&self.0).rev() {
            *values = std::array::from_fn(|lane| values[lane] * inverse - owed[0][lane]);
            owed = [std::array::from_fn(|lane| owed[1][lane] + values[lane] * near), values.map(|value| value * far)];
        }
    }
}
