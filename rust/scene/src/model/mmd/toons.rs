//! The ten toon ramps that MMD shares among all models, made from measurements of them.

const ROWS: u8 = 32;
const WHITE: [u8; 3] = [255; 3];

/// A ramp's colours from the lit side to the shaded one, each with its row. It fades from each to the next.
fn stops(number: u8) -> Vec<(u8, [u8; 3])> {
    const GOLD: [u8; 3] = [255, 237, 97];
    let step = |shade| vec![(15, WHITE), (16, shade)];
    match number {
        0 => step([205; 3]),
        1 => step([245, 225, 225]),
        2 => step([154; 3]),
        3 => step([248, 239, 235]),
        4 => vec![(18, WHITE), (31, [254, 232, 223])],
        5 => vec![(7, GOLD), (10, [255, 253, 240]), (13, GOLD), (21, GOLD), (26, [195, 172, 3])],
        _ => vec![(0, WHITE)],
    }
}

/// The number of the shared ramp that a file's name stands for, such as 0 for `toon01.bmp`.
pub fn number_of(path: &str) -> Option<u8> {
    let name = path.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
    // toon0.bmp is the plain white one.
    match name.strip_prefix("toon")?.strip_suffix(".bmp")?.parse().ok()? {
        0 => Some(9),
        number @ 1..=10 => Some(number - 1),
        _ => None,
    }
}

/// A ramp's RGBA texels, from the top.
pub fn ramp(number: u8) -> Vec<[u8; 4]> {
    let mut texels = Vec::new();
    let stops = stops(number);
    for row in 0..ROWS {
        let next = stops.partition_point(|stop| stop.0 < row);
        let ((start, from), (end, to)) = (stops[next.saturating_sub(1)], stops[next.min(stops.len() - 1)]);
        let share = if end > start { f32::from(row - start) / f32::from(end - start) } else { 0.0 };
        let [r, g, b] =
            [0, 1, 2].map(|at| (f32::from(from[at]) * (1.0 - share) + f32::from(to[at]) * share).round() as u8);
        texels.push([r, g, b, u8::MAX]);
    }
    texels
}
