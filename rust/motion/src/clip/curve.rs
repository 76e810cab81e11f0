//! MMD's easing curves, evaluated four at a time.

use glam::Vec4;

/// A cubic Bézier from (0, 0) to (1, 1), as polynomials about its middle.
///
/// With s = t − ½, each coordinate less ½ is `s·(slope + 4·(1 − slope)·s²) + bend·(s² − ¼)`. The steepest curves
/// are vertical at their middle, where the usual form about t = 0 loses most of its precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    slope: [f32; 2],
    bend: [f32; 2],
}

impl Curve {
    pub const LINEAR: Self = Self { slope: [1.0; 2], bend: [0.0; 2] };

    /// The control points that MMD gives a straight line.
    pub const LINEAR_POINTS: [u8; 4] = [20, 20, 107, 107];

    /// Takes the control points `[x1, y1, x2, y2]`, each from 0 to 127.
    pub fn new(points: [u8; 4]) -> Self {
        let [x1, y1, x2, y2] = points.map(|value| f32::from(value.min(127)) / 127.0);
        if x1 == y1 && x2 == y2 {
            return Self::LINEAR;
        }
        Self::of_handles([(x1, x2), (y1, y2)])
    }

    fn of_handles(axes: [(f32, f32); 2]) -> Self {
        Self { slope: axes.map(|(a, b)| 0.75 * (1.0 + b - a)), bend: axes.map(|(a, b)| 1.5 * (1.0 - a - b)) }
    }

    /// The two inner control values of X, and of Y.
    fn handles(self) -> [(f32, f32); 2] {
        [0, 1].map(|axis| {
            let (sum, difference) = (1.0 - self.bend[axis] / 1.5, self.slope[axis] / 0.75 - 1.0);
            (0.5 * (sum - difference), 0.5 * (sum + difference))
        })
    }

    /// The nearest control points that a VMD can hold.
    pub fn points(self) -> [u8; 4] {
        if self == Self::LINEAR {
            return Self::LINEAR_POINTS;
        }
        let [(x1, x2), (y1, y2)] = self.handles();
        [x1, y1, x2, y2].map(|value| (value.clamp(0.0, 1.0) * 127.0).round() as u8)
    }

    /// The part between two shares of its time, stretched to run from (0, 0) to (1, 1) again.
    pub(super) fn part(self, from: f32, to: f32) -> Self {
        let axes = self.handles().map(|(a, b)| [0.0, f64::from(a), f64::from(b), 1.0]);
        let [start, end] = [from, to].map(|share| parameter_at(axes[0], share.into()));
        let parts = axes.map(|axis| {
            [[start; 3], [start, start, end], [start, end, end], [end; 3]].map(|steps| blossom(axis, steps))
        });
        if self == Self::LINEAR || parts.iter().any(|part| part[3] - part[0] < 1e-9) {
            return Self::LINEAR;
        }
        Self::of_handles(
            parts.map(|[first, a, b, last]| {
                (((a - first) / (last - first)) as f32, ((b - first) / (last - first)) as f32)
            }),
        )
    }

    /// How far the value has come when `progress` of the time has passed.
    pub fn ease(self, progress: f32) -> f32 {
        let mut lanes = CurveLanes::default();
        lanes.set(0, self);
        lanes.ease(Vec4::splat(progress)).x
    }
}

/// De Casteljau's steps, each with its own parameter. Equal ones give the curve's value there.
fn blossom(mut values: [f64; 4], steps: [f64; 3]) -> f64 {
    for (done, step) in steps.into_iter().enumerate() {
        for index in 0..3 - done {
            values[index] += (values[index + 1] - values[index]) * step;
        }
    }
    values[0]
}

/// The parameter at which a rising cubic has this value.
fn parameter_at(controls: [f64; 4], value: f64) -> f64 {
    let (mut low, mut width) = (0.0, 1.0);
    for _ in 0..40 {
        width *= 0.5;
        if blossom(controls, [low + width; 3]) <= value {
            low += width;
        }
    }
    low
}

#[derive(Clone, Debug, Default)]
pub(super) struct CurveLanes {
    slope: [Vec4; 2],
    bend: [Vec4; 2],
    /// A bit for each lane that is not linear.
    curved: u8,
}

impl CurveLanes {
    /// Bisection steps before the final interpolation, whose error is then under 1e-4 away from a vertical tangent.
    const BISECTION_STEPS: usize = 8;

    pub fn set(&mut self, lane: usize, curve: Curve) {
        for axis in 0..2 {
            self.slope[axis][lane] = curve.slope[axis];
            self.bend[axis][lane] = curve.bend[axis];
        }
        self.curved = self.curved & !(1 << lane) | u8::from(curve != Curve::LINEAR) << lane;
    }

    #[inline]
    pub fn ease(&self, progress: Vec4) -> Vec4 {
        if self.curved == 0 {
            return progress;
        }
        let [x, y] = [0, 1].map(|axis| {
            let (slope, bend) = (self.slope[axis], self.bend[axis]);
            let (cubic, constant) = (4.0 - 4.0 * slope, -0.25 * bend);
            move |s: Vec4| (cubic * s + bend) * (s * s) + (slope * s + constant)
        });
        // Newton's method diverges at the vertical tangents that animators like, so bracket the answer first.
        let wanted = progress - 0.5;
        let (mut low, mut width) = (Vec4::splat(-0.5), 1.0);
        for _ in 0..Self::BISECTION_STEPS {
            width *= 0.5;
            let middle = low + width;
            low = Vec4::select(x(middle).cmple(wanted), middle, low);
        }
        let (start, end) = (x(low), x(low + width));
        let share = ((wanted - start) / (end - start).max(Vec4::splat(1e-12))).clamp(Vec4::ZERO, Vec4::ONE);
        // A linear lane must not depend on its neighbours, or a pose would depend on which tracks share a group.
        let linear = self.slope[0].cmpeq(self.slope[1]) & self.bend[0].cmpeq(self.bend[1]);
        Vec4::select(linear, progress, y(low + share * width) + 0.5)
    }
}
