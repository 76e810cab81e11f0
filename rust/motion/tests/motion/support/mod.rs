pub mod oracle;
pub mod stock;

use std::path::PathBuf;

use odori_motion::pose::PoseOptions;
use odori_testing::skin::Physique;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ODORI_CORPUS").expect("ODORI_CORPUS names the corpus")).join(path)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The options that leave every rotation as it is keyed.
pub fn keyed() -> PoseOptions {
    PoseOptions { keep_contacts: false, ..PoseOptions::default() }
}

/// Bodies from a big-headed child to a long-armed giant, both ends included, on skeletons of any rest pose.
pub fn physiques() -> impl Strategy<Value = Physique> {
    (-0.15f32..1.15, 0.85f32..1.15, prop::option::of(any::<u64>()), any::<bool>()).prop_map(
        |(share, girth, seed, has_helpers)| {
            let mut physique = Physique::between_child_and_giant(share.clamp(0.0, 1.0));
            physique.trunk_radius *= girth;
            (physique.spec.rest_rotation_seed, physique.spec.helper_bones) = (seed, has_helpers);
            physique
        },
    )
}
