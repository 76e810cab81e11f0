//! Divides frames into the fixed steps that springs and rigid bodies take.

/// Models are tuned to this step.
pub const STEP: f32 = 1.0 / 60.0;
/// A longer frame is shortened to this, so that a slow frame does not make the next one slower.
const LONGEST_FRAME: f32 = 4.0 * STEP;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum StepRate {
    #[default]
    Full,
    /// Steps are twice as long. The offbeat half of a crowd takes them between those of the other half, so that every
    /// frame is spared some work.
    Half { is_offbeat: bool },
}

#[derive(Default)]
pub struct Stepper {
    rate: StepRate,
    /// Seconds since the last step.
    ahead: f32,
}

/// The seconds of a frame that are simulated.
pub fn simulated(delta: f32) -> f32 {
    if delta > 0.0 { delta.min(LONGEST_FRAME) } else { 0.0 }
}

impl Stepper {
    pub fn set_rate(&mut self, rate: StepRate) {
        if std::mem::replace(&mut self.rate, rate) != rate {
            self.ahead = self.ahead % STEP + self.head_start();
        }
    }

    pub fn restart(&mut self) {
        self.ahead = self.head_start();
    }

    fn head_start(&self) -> f32 {
        if self.rate == (StepRate::Half { is_offbeat: true }) { STEP } else { 0.0 }
    }

    /// The length of a step.
    pub fn seconds(&self) -> f32 {
        if self.rate == StepRate::Full { STEP } else { 2.0 * STEP }
    }

    pub fn begin_frame(&mut self, delta: f32) {
        self.ahead += delta;
    }

    /// Takes the next step that is due, and returns how far through the frame of `delta` seconds it ends.
    pub fn next(&mut self, delta: f32) -> Option<f32> {
        // The margin keeps frames of exactly one step from taking none and then two.
        if self.ahead < self.seconds() - 0.001 * STEP {
            return None;
        }
        self.ahead -= self.seconds();
        Some((1.0 - self.ahead / delta).min(1.0))
    }

    /// The share of a step that has passed since the last one.
    pub fn progress(&self) -> f32 {
        (self.ahead / self.seconds()).max(0.0)
    }
}
