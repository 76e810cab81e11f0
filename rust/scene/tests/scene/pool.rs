use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use odori_scene::layers::LayerSource;
use odori_scene::pool::{LoadPool, Task, TaskFailed};
use serde_json::json;

use crate::support::World;

fn wait_for<T>(mut task: Task<T>) -> Result<T, TaskFailed> {
    let start = Instant::now();
    loop {
        if let Some(result) = task.take() {
            assert!(task.take().is_none(), "the result comes once");
            return result;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "the task never ended");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_panic_fails_its_own_task_only() {
    let pool = LoadPool::new(|| {});
    let broken: Task<i32> = pool.spawn(|_, _result| panic!("on purpose"));
    assert_eq!(wait_for(broken), Err(TaskFailed));
    assert_eq!(wait_for(pool.spawn(|_, result| _ = result.send(7))), Ok(7));
}

#[test]
fn a_scene_loads_past_stalled_tasks_and_stopping_cancels_them() {
    let (world, pool) = (World::new(), LoadPool::new(|| {}));
    let (started, starts) = channel();
    let stall = |_| {
        let started = started.clone();
        pool.spawn(move |cancel, result| {
            _ = started.send(());
            while !cancel.is_cancelled() {
                std::thread::sleep(Duration::from_millis(1));
            }
            _ = result.send("cancelled");
        })
    };
    let mut stalled: Vec<_> = (0..15).map(stall).collect();
    assert_eq!(starts.iter().take(15).count(), 15);

    let model = |name: &str| json!({ "ModelFilePath": world.write(name, name) });
    let layer = json!({ "BackGrounds": { "a": model("a.glb"), "b": model("b.glb"), "c": model("c.glb") } });
    let (loader, finder) = (world.loader(), world.finder(Default::default()));
    let load = pool.spawn(move |_, result| {
        loader.scene(finder, &[LayerSource::Inline(layer)], Default::default(), &Default::default(), move |scene| {
            _ = result.send(scene)
        });
    });
    assert_eq!(wait_for(load).unwrap().problems, []);
    assert_eq!(world.cache.stats().loads, 3);

    pool.stop(std::thread::yield_now);
    assert!(stalled.iter_mut().all(|task| task.take() == Some(Ok("cancelled"))));
}
