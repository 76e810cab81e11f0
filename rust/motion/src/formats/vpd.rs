//! Reads MMD's pose files.

use glam::{Quat, Vec3, Vec4};

use crate::clip::{BoneKey, Clip, MorphTrack, Named, Track};
use crate::formats::vmd::add_bone;
use crate::mmd::MmdBone;
use crate::problem::Problem;
use crate::text::TextPosition;

const MAX_PROBLEMS: usize = 20;

pub fn is_vpd(text: &str) -> bool {
    text.trim_start().starts_with("Vocaloid Pose Data")
}

/// Reads a pose as a clip of zero length. A damaged record is skipped and reported.
pub fn read(text: &str, path: &str) -> (Clip, Vec<Problem>) {
    let (mut clip, mut problems) = (Clip::default(), Vec::new());
    // Comments are replaced with spaces, so that byte offsets still match the file.
    let blanked = |line: &str| match line.split_once("//") {
        Some((code, comment)) => code.to_owned() + &" ".repeat(comment.len() + 1) + "\n",
        None => line.to_owned(),
    };
    let code: String = text.split_inclusive(['\n', '\r']).map(blanked).collect();
    let starts: Vec<_> = code.match_indices('{').map(|found| found.0).chain([code.len()]).collect();
    for span in starts.windows(2) {
        let is_morph = code[..span[0]].trim_end().trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("Morph");
        if let Err(cause) = add_record(&mut clip, &code[span[0] + 1..span[1]], is_morph)
            && problems.len() < MAX_PROBLEMS
        {
            problems
                .push(Problem::error(path, format!("{}: {cause}. It is left out", TextPosition::of(text, span[0]))));
        }
    }
    if starts.len() == 1 {
        problems.push(Problem::error(
            path,
            format!("{}: the file ends before its first bone", TextPosition::of(text, text.len())),
        ));
    }
    (clip, problems)
}

fn add_record(clip: &mut Clip, record: &str, is_morph: bool) -> Result<(), &'static str> {
    let (record, _) = record.split_once('}').ok_or("the record has no closing }")?;
    let (name, numbers) = record.trim_start().split_once(['\n', '\r']).ok_or("expected a name on a line of its own")?;
    let numbers = numbers.split([',', ';']).map(str::trim).filter(|number| !number.is_empty());
    let numbers: Option<Vec<f32>> =
        numbers.map(|number| number.parse().ok().filter(|n: &f32| n.abs() <= 1e6)).collect();
    let name = name.trim().to_owned();
    match (is_morph, numbers.as_deref()) {
        (true, Some(&[weight])) => clip.morphs.push(MorphTrack {
            name,
            name_is_truncated: false,
            is_expression: false,
            weights: Track::new(vec![(0.0, weight)]),
        }),
        (false, Some(&[x, y, z, i, j, k, w])) => {
            let rotation = Quat::from_vec4(Vec4::new(-i, -j, k, w).normalize_or(Vec4::W));
            let keys = vec![BoneKey::linear(0.0, Vec3::new(x, y, -z), rotation)];
            add_bone(clip, Named { role: MmdBone::from_name(&name), name, name_is_truncated: false, track: keys });
        }
        (true, _) => return Err("expected one number for the morph's weight"),
        (false, _) => return Err("expected three numbers for the bone's offset and four for its rotation"),
    }
    Ok(())
}
