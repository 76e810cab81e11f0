use std::sync::{Arc, Barrier};

use odori_scene::cache::Cache;
use odori_scene::cancel::Cancel;

use crate::support::{Text, World};

fn get(cache: &Cache<Text>, key: &str) -> Arc<Text> {
    cache.get_or_load(key, "", &Cancel::default(), || Ok(Text(format!("{key:10}")))).unwrap()
}

#[test]
fn many_askers_share_one_load() {
    let (cache, start) = (Cache::new(u64::MAX), Barrier::new(8));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                start.wait();
                let slow = || {
                    std::thread::sleep(std::time::Duration::from_millis(30));
                    Ok(Text(String::new()))
                };
                cache.get_or_load("a", "", &Cancel::default(), slow).unwrap();
            });
        }
    });
    assert_eq!((cache.stats().loads, cache.stats().hits), (1, 7));
}

#[test]
fn eviction_takes_the_least_recently_used_and_never_what_is_in_use() {
    let cache = Cache::new(30);
    let held = get(&cache, "held");
    for key in ["in use", "old", "older", "old"] {
        get(&cache, key);
    }
    let kept = || ["held", "in use", "old", "older"].map(|key| cache.get(key).is_some());
    cache.trim();
    assert_eq!(kept(), [true, true, true, false]);
    cache.set_budget(0);
    cache.trim();
    assert_eq!(kept(), [true, true, false, false]);
    cache.clear();
    assert_eq!((cache.stats().bytes, held.0.trim()), (0, "held"));
}

#[test]
fn a_changed_file_is_loaded_again_and_other_spellings_are_not() {
    let world = World::new();
    world.write("stranger/m.vrm", "first");
    for path in ["m.vrm", "./d/../M.VRM"] {
        assert_eq!((world.model_at(path).unwrap().as_str(), world.cache.stats().loads), ("first", 1));
    }
    world.write("stranger/m.vrm", "second");
    assert_eq!((world.model_at("m.vrm").unwrap().as_str(), world.cache.stats().entries), ("second", 1));
}
