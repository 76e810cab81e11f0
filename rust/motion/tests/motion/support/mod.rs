pub mod oracle;

use std::path::PathBuf;

use proptest::test_runner::{Config, RngSeed};

pub fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ODORI_CORPUS").expect("ODORI_CORPUS names the corpus")).join(path)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
