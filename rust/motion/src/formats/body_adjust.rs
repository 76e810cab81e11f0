//! Body-adjust files: the stance that a motion starts from, and how much of each bone's movement is used.

use glam::Quat;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while1};
use nom::character::complete::{char, one_of, satisfy};
use nom::combinator::{cut, not, verify};
use nom::multi::{many0, many1};
use nom::number::complete::float;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use crate::humanoid::{HumanBone, PerBone};
use crate::problem::Problem;
use crate::text::{self, TextPosition};

/// The default is MMD's own stance, with every movement used in full.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BodyAdjust {
    /// Each bone's rotation from a T-pose, in its parent's adjusted frame. `None` keeps MMD's stance.
    pub stance: Option<PerBone<Option<Quat>>>,
    pub ratio: PerBone<Option<f32>>,
    /// The largest rotation of each bone, in radians.
    pub limit: PerBone<Option<f32>>,
}

enum Setting {
    Rotation(Quat),
    Ratio(f32),
    Limit(f32),
}

impl BodyAdjust {
    /// No adjustment at all: motions start from a T-pose.
    pub fn t_pose() -> Self {
        Self { stance: Some(PerBone::default()), ..Self::default() }
    }

    /// Reads records up to the first malformed one, as AnimLite does.
    pub fn read(bytes: &[u8], path: &str) -> (Self, Vec<Problem>) {
        const MAX_WARNINGS: usize = 20;
        let text = text::decode(bytes);
        let place = |rest: &str| TextPosition::of(&text, text.len() - rest.trim_start().len());
        let (mut adjust, mut problems) = (Self::default(), Vec::new());
        let (mut rest, mut has_amounts) = (text.as_str(), false);
        while !rest.trim_start().is_empty() {
            match record(rest) {
                Ok((after, (name, settings))) => {
                    has_amounts |= settings.iter().any(|setting| !matches!(setting, Setting::Rotation(_)));
                    match HumanBone::from_unity_name(name) {
                        Some(bone) => {
                            for setting in settings {
                                adjust.set(bone, setting);
                            }
                        }
                        None if problems.len() < MAX_WARNINGS => {
                            let message = format!("{}: \"{name}\" is not a humanoid bone, and is ignored", place(rest));
                            problems.push(Problem::warning(path, message));
                        }
                        None => {}
                    }
                    rest = after;
                }
                Err(error) => {
                    let at = match error {
                        nom::Err::Error(error) | nom::Err::Failure(error) => error.input,
                        nom::Err::Incomplete(_) => rest,
                    };
                    let message = format!(
                        "{}: expected a record like \"LeftUpperArm lrot z+30 * x-5\", \"LeftShoulder ratio 0.5\" or \
                         \"LeftShoulder limit 20\". The rest of the file is ignored",
                        place(at)
                    );
                    problems.push(Problem::error(path, message));
                    break;
                }
            }
        }
        // Only a file of nothing but ratios and limits leaves the stance alone.
        if !has_amounts {
            adjust.stance.get_or_insert_default();
        }
        (adjust, problems)
    }

    /// If a bone is given the same setting twice, the first wins.
    fn set(&mut self, bone: HumanBone, setting: Setting) {
        match setting {
            Setting::Rotation(rotation) => _ = self.stance.get_or_insert_default()[bone].get_or_insert(rotation),
            Setting::Ratio(ratio) => _ = self.ratio[bone].get_or_insert(ratio),
            Setting::Limit(degrees) => _ = self.limit[bone].get_or_insert(degrees.to_radians()),
        }
    }
}

fn space(input: &str) -> IResult<&str, &str> {
    take_while(char::is_whitespace).parse(input)
}

fn number(input: &str) -> IResult<&str, f32> {
    let (rest, value) = verify(float, |value| value.abs() <= 1e6).parse(input)?;
    // A decimal comma would otherwise pass for the end of the number.
    match rest.starts_with(',') {
        true => Err(nom::Err::Failure(nom::error::make_error(rest, nom::error::ErrorKind::Float))),
        false => Ok((rest, value)),
    }
}

fn record(input: &str) -> IResult<&str, (&str, Vec<Setting>)> {
    // "50%" must not pass for 50.
    let end = || not(satisfy(|c| !c.is_whitespace()));
    let amount = || cut(delimited(space, verify(number, |&value| value >= 0.0), end()));
    let label = alt((tag("lrot"), preceded((tag("local"), space), tag("rotation")), tag("LocalRotation")));
    let setting = alt((
        preceded(label, cut(product)).map(Setting::Rotation),
        preceded(tag("ratio"), amount()).map(Setting::Ratio),
        preceded(tag("limit"), amount()).map(Setting::Limit),
    ));
    (preceded(space, take_while1(char::is_alphanumeric)), many1(preceded(space, setting))).parse(input)
}

fn product(input: &str) -> IResult<&str, Quat> {
    let factors = (term, many0(preceded((space, char('*')), cut(term))));
    factors
        .map(|(first, others)| others.into_iter().fold(first, |product, term| product * term).normalize())
        .parse(input)
}

/// Parses one rotation such as `z+30`. Files are in Unity's axes, which mirror X.
fn term(input: &str) -> IResult<&str, Quat> {
    let (rest, (axis, degrees)) = preceded(space, (one_of("xyzXYZ"), number)).parse(input)?;
    let rotation = match axis.to_ascii_lowercase() {
        'x' => Quat::from_rotation_x(degrees.to_radians()),
        'y' => Quat::from_rotation_y(-degrees.to_radians()),
        _ => Quat::from_rotation_z(-degrees.to_radians()),
    };
    Ok((rest, rotation))
}
