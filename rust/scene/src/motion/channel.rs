//! One animated property of a node.

use glam::{Quat, Vec4};
use serde_json::Value;

use crate::model::{Accessor, Gltf, index, items};

/// A clip's keys are joined by straight lines, so each spline segment is cut into this many pieces.
const SPLINE_PIECES: usize = 8;
/// A step is approximated by a linear ramp this long.
const STEP_SECONDS: f32 = 1e-3;
const LONGEST_SECONDS: f32 = 1e6;

#[derive(PartialEq)]
enum Interpolation {
    Step,
    Linear,
    /// Each key has three values: the in-tangent, the value itself and the out-tangent.
    Spline,
}

pub struct Channel {
    times: Vec<f32>,
    values: Vec<Vec4>,
    interpolation: Interpolation,
    is_rotation: bool,
}

impl Channel {
    /// Makes a channel from keys in order of time. Those that are not usable are left out.
    pub fn linear(keys: impl Iterator<Item = (f64, Vec4)>, is_rotation: bool) -> Option<Self> {
        let keys = keys.map(|(seconds, value)| (seconds.max(0.0) as f32, value));
        let (times, values): (Vec<_>, _) = keys.filter(|key| key.0 <= LONGEST_SECONDS && key.1.is_finite()).unzip();
        (!times.is_empty()).then_some(Self { times, values, interpolation: Interpolation::Linear, is_rotation })
    }

    /// Reads the channel of a glTF's animation that animates `path` of a node.
    pub fn find(
        gltf: &Gltf,
        which: usize,
        node: usize,
        path: &str,
        keys_left: &mut usize,
    ) -> Result<Option<Self>, String> {
        let animation = &gltf.json["animations"][which];
        let is_wanted =
            |channel: &Value| index(&channel["target"]["node"]) == Some(node) && channel["target"]["path"] == path;
        let Some(number) = items(&animation["channels"]).iter().position(is_wanted) else { return Ok(None) };
        let fault = |cause| format!("animations[{which}].channels[{number}]: {cause}");
        let sampler =
            index(&animation["channels"][number]["sampler"]).map_or(&Value::Null, |at| &animation["samplers"][at]);
        let interpolation = match sampler["interpolation"].as_str() {
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::Spline,
            _ => Interpolation::Linear,
        };

        let is_rotation = path == "rotation";
        let times = read(gltf, &sampler["input"], 1, keys_left).ok_or_else(|| fault("its times cannot be read"))?;
        let times: Vec<_> = times.iter().map(|time| time.x.max(0.0)).collect();
        let values = read(gltf, &sampler["output"], if is_rotation { 4 } else { 3 }, keys_left);
        let values = values.ok_or_else(|| fault("its values cannot be read"))?;
        if !times.is_sorted() || times.last().is_none_or(|&last| last > LONGEST_SECONDS) {
            return Err(fault("its times do not rise"));
        } else if values.len() != times.len() * if interpolation == Interpolation::Spline { 3 } else { 1 } {
            return Err(fault("it does not have a value for each time"));
        }
        Ok(Some(Self { times, values, interpolation, is_rotation }))
    }

    /// The times at which to sample the channel so that linear interpolation reproduces it closely. They are not
    /// sorted.
    pub fn sample_times(&self) -> impl Iterator<Item = f32> {
        let between = self.times.windows(2).flat_map(move |pair| {
            let pieces = match self.interpolation {
                Interpolation::Linear => 1,
                Interpolation::Step => 2,
                Interpolation::Spline => SPLINE_PIECES,
            };
            (1..pieces).map(move |piece| match self.interpolation {
                Interpolation::Step => (pair[1] - STEP_SECONDS).max(pair[0]),
                _ => pair[0] + (pair[1] - pair[0]) * piece as f32 / pieces as f32,
            })
        });
        self.times.iter().copied().chain(between)
    }

    pub fn at(&self, seconds: f32) -> Vec4 {
        let next = self.times.partition_point(|&time| time <= seconds);
        let (from, to) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let share = if span > 0.0 { (seconds - self.times[from]) / span } else { 0.0 };
        let values = &self.values;
        match self.interpolation {
            Interpolation::Step => values[from],
            Interpolation::Linear if self.is_rotation => {
                let [from, to] = [from, to].map(|key| Quat::from_vec4(values[key].normalize_or(Vec4::W)));
                from.slerp(to, share).into()
            }
            Interpolation::Linear => values[from].lerp(values[to], share),
            Interpolation::Spline => {
                let (start, end) = (values[3 * from + 1], values[3 * to + 1]);
                let controls =
                    [start, start + values[3 * from + 2] * span / 3.0, end - values[3 * to] * span / 3.0, end];
                let rest = 1.0 - share;
                let weights = [rest.powi(3), 3.0 * rest * rest * share, 3.0 * rest * share * share, share.powi(3)];
                controls.into_iter().zip(weights).map(|(control, weight)| control * weight).sum()
            }
        }
    }
}

/// Reads an accessor of `width` components, and takes its count from `keys_left`. Every buffer view must already point
/// into the binary chunk.
fn read(gltf: &Gltf, accessor: &Value, width: usize, keys_left: &mut usize) -> Option<Vec<Vec4>> {
    let accessor = Accessor::new(gltf, accessor).filter(|it| it.has_data() && it.width == width)?.normalized();
    *keys_left = keys_left.checked_sub(accessor.count)?;
    let all: Vec<_> = (0..accessor.count).collect();
    accessor.gather(&all).filter(|values| values.iter().all(|value| value.is_finite()))
}
