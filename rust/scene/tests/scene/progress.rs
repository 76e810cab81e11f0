use odori_scene::progress::{self, Progress};

#[test]
fn jobs_count_by_their_weight_and_the_longest_running_one_is_named() {
    let progress = Progress::default();
    let [song, model] = [("song", 100.0), ("model", 900.0)].map(|(name, seconds)| progress.add(name, seconds));
    song.reach(1.0);
    assert_eq!(progress.poll().0, 0.1);
    model.run(|| {
        assert_eq!(progress.poll(), (0.1, "model".into()));
        progress::apart("texture", 1000.0, || assert_eq!(progress.poll(), (0.1, "texture".into())));
        progress::reach(0.5);
        let (fraction, name) = progress.poll();
        assert!(fraction > 0.1 && fraction < 1.0 && name == "model", "{fraction} {name}");
        progress::reach(0.2);
        assert_eq!(progress.poll().0, fraction);
    });
    assert_eq!(progress.poll().0, 1.0);
}
