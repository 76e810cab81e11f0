//! Limits what one peer may send.

/// A peer is dropped when its count of refused messages exceeds this. The count decays over time.
const MAX_REFUSALS: f64 = 300.0;
const FORGIVEN_PER_SECOND: f64 = 20.0;
/// A hitch delivers several seconds of messages at once.
const BURST_SECONDS: f64 = 5.0;

pub struct RateLimiter {
    per_second: f64,
    allowance: f64,
    refusals: f64,
    last: f64,
    told_at: f64,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// A refusal of this peer was already reported within the last second.
    Ignore,
    Tell,
    Drop,
}

impl RateLimiter {
    pub fn new(per_second: f64, now: f64) -> Self {
        Self { per_second, allowance: per_second * BURST_SECONDS, refusals: 0.0, last: now, told_at: f64::MIN }
    }

    /// Whether a message fits within the rate limit. It counts as one message for each kilobyte of its size.
    pub fn admits(&mut self, bytes: usize, now: f64) -> bool {
        let passed = now - std::mem::replace(&mut self.last, now);
        self.refusals = (self.refusals - passed * FORGIVEN_PER_SECOND).max(0.0);
        self.allowance = (self.allowance + passed * self.per_second).min(self.per_second * BURST_SECONDS);
        self.spends((1 + bytes / 1024) as f64)
    }

    /// Takes `cost` messages from the allowance. Returns false, and takes nothing, if too little is left.
    pub fn spends(&mut self, cost: f64) -> bool {
        let is_allowed = cost <= self.allowance;
        self.allowance -= if is_allowed { cost } else { 0.0 };
        is_allowed
    }

    pub fn refuse(&mut self) -> Verdict {
        self.refusals += 1.0;
        if self.refusals > MAX_REFUSALS {
            self.refusals = 0.0;
            Verdict::Drop
        } else if self.last - self.told_at < 1.0 {
            Verdict::Ignore
        } else {
            self.told_at = self.last;
            Verdict::Tell
        }
    }
}
