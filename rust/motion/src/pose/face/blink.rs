//! Blinking as a function of time, so that seeks, recordings and peers agree.

/// Time is cut into spans of this many seconds, and each has one blink at an irregular place.
const SPAN: f64 = 3.6;
/// A blink starts no earlier than this in its span, so that two never run together and a dance starts with open eyes.
const EARLIEST: f64 = 0.6;
const CLOSING: f64 = 0.06;
/// Longer than a frame at 30 per second, so that every blink is seen to close.
const CLOSED: f64 = 0.04;
const OPENING: f64 = 0.12;

/// How far the eyes are closed, from 0 to 1. Each `seed` has its own rhythm.
pub fn closure(seconds: f64, seed: u64) -> f32 {
    let span = (seconds / SPAN).floor();
    let room = SPAN - EARLIEST - CLOSING - CLOSED - OPENING;
    let start = span * SPAN + EARLIEST + room * scatter(span + seed as f64 * 7.0);
    let since = seconds - start;
    let amount = (since / CLOSING).min((CLOSING + CLOSED + OPENING - since) / OPENING).clamp(0.0, 1.0);
    (amount * amount * (3.0 - 2.0 * amount)) as f32
}

/// A number from 0 to 1. Squares times the golden ratio spread evenly, with no pattern in their gaps.
fn scatter(index: f64) -> f64 {
    (index * index * 0.618_033_988_749_895).rem_euclid(1.0)
}
