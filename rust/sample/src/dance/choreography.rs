//! The dance, section by section. Each section starts where the last ended, at the origin.

use glam::Vec3;

use super::arms::Arm;
use super::feet::{Feet, Footprint, Swing};
use super::hands::Hand;
use super::timeline::Side::{Left, Right};
use super::timeline::{ACCELERATE, DECELERATE, SMOOTH, Side, Timeline};
use super::trunk::{Posture, STANDING};
use crate::music::BEATS;
use crate::vmd::LINEAR;

struct Dancer {
    keys: Timeline,
    feet: Feet,
}

pub fn perform() -> Timeline {
    let mut keys = Timeline::default();
    let mut dancer = Dancer { feet: Feet::new(&mut keys), keys };
    dancer.greeting();
    dancer.side_steps();
    dancer.kicks();
    dancer.arm_waves();
    dancer.turn();
    dancer.heel_flicks();
    dancer.overhead_sways();
    dancer.walk_to_the_audience();
    dancer.jump();
    dancer.finale();
    dancer.keys
}

impl Dancer {
    /// Beats 0 to 8: a bow, and a wave.
    fn greeting(&mut self) {
        let keys = &mut self.keys;
        keys.travel(0.0, 0.0, 0.0);
        for (beat, height, arm, posture) in [
            (0.0, -0.005, Arm::REST, Posture::default()),
            (0.5, -0.005, Arm::REST, Posture::default()),
            (2.0, -0.06, Arm::PENGUIN, Posture { bow: 22.0, nod: 6.0, ..Posture::default() }),
            (3.0, STANDING, Arm::REST, Posture { bow: -3.0, ..Posture::default() }),
        ] {
            keys.rise(beat, height, SMOOTH);
            keys.both_arms(beat, arm);
            keys.posture(beat, posture);
        }
        keys.bounce(4..8, 0.02);
        for count in 0..7 {
            keys.arms(4.0 + count as f32 / 2.0, Right, [Arm::WAVE_OUT, Arm::WAVE_IN][count % 2], Arm::PENGUIN);
        }
        keys.posture(4.0, Posture::swayed(7.0, 8.0));
        keys.posture(7.0, Posture::swayed(10.0, 4.0));
        keys.both_arms(8.0, Arm::TUCKED);
        keys.posture(8.0, Posture::default());
        keys.travel(8.0, 0.0, 0.0);
    }

    /// Beats 8 to 24: step and close to each side, first swinging the arms and then clapping.
    fn side_steps(&mut self) {
        self.keys.bounce(8..24, 0.035);
        let stride = 0.26;
        let route = [(Left, 1.0), (Right, 0.0), (Right, -1.0), (Left, 0.0)];
        for (count, (side, strides)) in route.into_iter().cycle().take(8).enumerate() {
            let (open, close) = (9.0 + count as f32 * 2.0, 10.0 + count as f32 * 2.0);
            let (x, sign) = (strides * stride, side.sign());
            self.step(side, open, x, 0.0, Swing::STEP);
            self.step(side.other(), close, x, 0.0, Swing::STEP);
            let keys = &mut self.keys;
            keys.travel_turning(open, Vec3::X * (x - sign * stride / 2.0), 0.0, ACCELERATE);
            keys.travel_turning(close, Vec3::X * x, 0.0, DECELERATE);
            keys.posture(open, Posture::swayed(-4.0 * sign, -8.0 * sign));
            keys.posture(close, Posture::swayed(9.0 * sign, 16.0 * sign));
            if count < 4 {
                keys.arms(open, side, Arm::TUCKED, Arm::PENGUIN);
                keys.arms(close, side, Arm::SWUNG_OUT, Arm::SWUNG_IN);
            } else {
                keys.both_arms(open, Arm::CLAP_READY);
                keys.both_arms(close - 0.5, Arm::CLAP_READY);
                keys.both_arms(close, Arm::CLAP);
            }
        }
    }

    /// Beats 24 to 32: little kicks, pointing at the audience and then with cat's paws.
    fn kicks(&mut self) {
        self.keys.bounce(24..32, 0.03);
        for count in 0..4 {
            let (side, kick) = (Side::alternating(count), 25.0 + count as f32 * 2.0);
            let sign = side.sign();
            self.step(side, kick + 1.0, 0.0, 0.0, Swing::KICK);
            let keys = &mut self.keys;
            keys.travel(kick, -0.055 * sign, 0.0);
            keys.posture(kick, Posture { bow: 4.0, ..Posture::swayed(-8.0 * sign, 12.0 * sign) });
            keys.posture(kick + 1.0, Posture { nod: 5.0, ..Posture::swayed(-2.0 * sign, 0.0) });
            if count < 2 {
                keys.arms(kick, side, Arm::ON_HIP, Arm::AHEAD);
                keys.arms(kick + 1.0, side, Arm::ON_HIP, Arm::TUCKED);
            } else {
                keys.arms(kick, side, Arm::PAW_LOW, Arm::PAW_HIGH);
                keys.both_arms(kick + 1.0, Arm::PAW_LOW);
            }
        }
        self.keys.travel(32.0, 0.0, 0.0);
    }

    /// Beats 32 to 36: a wave rolls from hand to hand.
    fn arm_waves(&mut self) {
        for count in 0..3 {
            let (side, beat) = (Side::alternating(count), 33.0 + count as f32);
            self.keys.arms(beat, side, Arm::CREST, Arm::TROUGH);
            self.keys.posture(beat, Posture::swayed(-9.0 * side.sign(), 0.0));
            self.keys.travel(beat, 0.045 * side.sign(), 0.0);
        }
        self.keys.bounce(32..36, 0.03);
    }

    /// Beats 36 to 40: a full turn to her left, in eight small steps.
    fn turn(&mut self) {
        self.keys.travel(36.0, 0.0, 0.0);
        self.keys.bounce(36..40, 0.012);
        for count in 0..8 {
            let (side, beat) = (Side::alternating(count), 36.5 + count as f32 / 2.0);
            let yaw = 45.0 * (count + 1) as f32;
            let footprint = Footprint::under(side, 0.0, 0.0, (yaw + 35.0).min(360.0));
            self.feet.step(&mut self.keys, side, beat, footprint, Swing::QUICK);
            self.keys.travel_turning(beat, Vec3::ZERO, yaw, LINEAR);
        }
        for (beat, twist) in [(36.0, 0.0), (37.0, 14.0), (39.0, 8.0)] {
            self.keys.both_arms(beat, if beat == 36.0 { Arm::OUT } else { Arm::PENGUIN });
            self.keys.posture(beat, Posture { bow: -4.0, ..Posture::swayed(5.0, twist) });
        }
        self.keys.both_arms(40.0, Arm::TUCKED);
        self.keys.posture(40.0, Posture { bow: 6.0, ..Posture::default() });
    }

    /// Beats 40 to 48: skipping on the spot, punching the air.
    fn heel_flicks(&mut self) {
        self.keys.bounce(40..48, 0.045);
        for count in 0..8 {
            let (side, beat) = (Side::alternating(count), 41.0 + count as f32);
            self.step(side, beat, 0.0, 0.0, Swing::HEEL_FLICK);
            self.keys.travel(beat - 0.5, -0.035 * side.sign(), 0.0);
            let raised = Side::alternating(count / 2);
            if count % 2 == 0 {
                self.keys.arms(beat, raised, Arm::HIGH.with(Hand::POINT), Arm::ON_HIP);
                self.keys.posture(
                    beat,
                    Posture { nod: -6.0, ..Posture::swayed(-9.0 * raised.sign(), -8.0 * raised.sign()) },
                );
            } else {
                self.keys.both_arms(beat, Arm::TUCKED);
                self.keys.posture(beat, Posture { bow: 7.0, ..Posture::default() });
            }
        }
    }

    /// Beats 48 to 56: feet apart, swaying with both hands up.
    fn overhead_sways(&mut self) {
        self.keys.travel(48.0, 0.0, 0.0);
        self.step(Left, 49.0, 0.09, 0.0, Swing::STEP);
        self.step(Right, 50.0, -0.09, 0.0, Swing::STEP);
        for count in 0..8 {
            let (side, beat) = (Side::alternating(count), 49.0 + count as f32);
            self.keys.rise(beat - 1.0, -0.04, SMOOTH);
            self.keys.rise(beat - 0.5, -0.075, SMOOTH);
            self.keys.travel(beat, 0.07 * side.sign(), 0.0);
            self.keys.arms(beat, side, Arm::HIGH, Arm::HIGH_IN);
            self.keys.posture(beat, Posture { head_tilt: 0.0, nod: -4.0, ..Posture::swayed(12.0 * side.sign(), 0.0) });
        }
    }

    /// Beats 56 to 62: three steps forward with open hands, and three back.
    fn walk_to_the_audience(&mut self) {
        self.keys.bounce(56..62, 0.025);
        let steps = [(0.16, 0.08), (0.32, 0.24), (0.32, 0.32), (0.16, 0.24), (0.0, 0.08), (0.0, 0.0)];
        for (count, (foot_z, body_z)) in steps.into_iter().enumerate() {
            let (side, beat) = (Side::alternating(count), 57.0 + count as f32);
            self.step(side, beat, 0.0, foot_z, Swing::STEP);
            self.keys.travel(beat, 0.015 * side.sign(), body_z);
            self.keys.posture(beat, Posture::swayed(5.0 * side.sign(), -12.0 * side.sign()));
            match count {
                0 | 1 => self.keys.arms(beat, side, Arm::PENGUIN, Arm::OFFER),
                2 => self.keys.both_arms(beat, Arm::OFFER),
                _ => self.keys.arms(beat, side, Arm::PAW_HIGH, Arm::PAW_LOW),
            }
        }
    }

    /// Beats 62 to 65: a crouch, and a jump that lands on the bar.
    fn jump(&mut self) {
        for side in Side::BOTH {
            self.step(side, 64.0, 0.0, 0.0, Swing::JUMP);
        }
        self.keys.travel(63.0, 0.0, 0.0);
        for (beat, height, curve) in [
            (62.0, -0.05, SMOOTH),
            (62.5, -0.14, SMOOTH),
            (63.0, -0.01, ACCELERATE),
            (63.5, 0.23, DECELERATE),
            (64.0, -0.02, ACCELERATE),
            (64.5, -0.12, DECELERATE),
        ] {
            self.keys.rise(beat, height, curve);
        }
        for (beat, arm, bow) in [(62.5, Arm::TUCKED, 18.0), (63.5, Arm::HIGH, -8.0), (64.5, Arm::OUT, 14.0)] {
            self.keys.both_arms(beat, arm);
            self.keys.posture(beat, Posture { bow, nod: -4.0, ..Posture::default() });
        }
    }

    /// Beats 65 to the end: two claps, and a peace sign on the last chord.
    fn finale(&mut self) {
        self.step(Right, 68.0, -0.1, 0.03, Swing::STEP);
        let keys = &mut self.keys;
        keys.rise(65.5, STANDING, SMOOTH);
        keys.bounce(66..68, 0.035);
        keys.travel(67.0, 0.0, 0.0);
        for (beat, lean) in [(66.0, 8.0), (67.0, -8.0)] {
            keys.both_arms(beat - 0.5, Arm::CLAP_READY);
            keys.both_arms(beat, Arm::CLAP);
            keys.posture(beat, Posture::swayed(lean, lean));
        }
        // She settles a little further into the pose, so that it stays alive.
        for (beat, depth) in [(68.0, 0.8), (BEATS - 1.0, 1.0)] {
            keys.arms(beat, Left, Arm::PEACE, Arm::ON_HIP);
            keys.posture(beat, Posture { bow: 5.0, nod: -4.0, ..Posture::swayed(9.0 * depth, -10.0 * depth) });
            keys.travel(beat, -0.05 * depth, 0.0);
        }
        keys.rise(68.0, -0.035, SMOOTH);
        keys.rise(BEATS, -0.012, SMOOTH);
    }

    fn step(&mut self, side: Side, beat: f32, x: f32, z: f32, swing: Swing) {
        self.feet.step(&mut self.keys, side, beat, Footprint::under(side, x, z, 0.0), swing);
    }
}
