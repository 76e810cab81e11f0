use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use odori_motion::crew::{Crew, Job};

struct Report(Option<Sender<()>>);

impl Job for Report {
    fn catch_up(&mut self) {
        self.0.take().inspect(|done| done.send(()).unwrap());
    }
}

#[test]
fn the_pool_does_every_job_and_lets_go_of_them_when_dropped() {
    let (done, reports) = channel();
    let jobs: Vec<_> = (0..100).map(|_| Arc::new(Mutex::new(Report(Some(done.clone()))))).collect();
    let crew = Crew::new(2);
    jobs.chunks(16).for_each(|batch| crew.offer(batch.iter()));
    (0..100).for_each(|_| reports.recv_timeout(Duration::from_secs(60)).unwrap());
    drop(crew);
    assert!(jobs.iter().all(|job| Arc::strong_count(job) == 1));
}

#[test]
fn the_caller_does_other_jobs_while_the_one_it_needs_is_taken() {
    let (done, reports) = channel();
    let jobs: Vec<_> = (0..5).map(|_| Arc::new(Mutex::new(Report(Some(done.clone()))))).collect();
    let crew = Crew::new(0);
    crew.offer(jobs[1..].iter());
    crew.help_until_free(&jobs[0]);
    assert_eq!(reports.try_iter().count(), 0);
    let _taken = jobs[0].lock();
    crew.help_until_free(&jobs[0]);
    assert_eq!(reports.try_iter().count(), 4);
}
