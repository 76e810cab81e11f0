//! The text of a BVH file: a tree of joints, and a row of numbers for each frame.

use glam::{Quat, Vec3A};

use crate::formats::capture::{GlobalPose, MAX_FRAMES, MAX_JOINTS, Recording};
use crate::text::TextPosition;

const MAX_FAULTS: usize = 10;

pub struct File {
    /// Parents come before their children. End sites are included, with an empty name.
    pub joints: Vec<Joint>,
    pub frame_seconds: f64,
    /// The channel values of each valid frame, with the frame's number.
    pub rows: Vec<(usize, Vec<f32>)>,
    /// Messages about the frames that were left out, each with its line and column.
    pub faults: Vec<String>,
}

pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    offset: Vec3A,
    channels: Vec<Channel>,
}

struct Channel {
    column: usize,
    axis: usize,
    is_rotation: bool,
}

impl Recording for File {
    fn first_child(&self, joint: usize) -> Option<usize> {
        self.joints.iter().position(|child| child.parent == Some(joint))
    }

    fn rest(&self) -> GlobalPose {
        self.global_pose(None)
    }

    fn frame_count(&self) -> usize {
        self.rows.len()
    }

    fn seconds(&self, frame: usize) -> f64 {
        self.rows[frame].0 as f64 * self.frame_seconds
    }

    fn pose(&self, frame: usize) -> GlobalPose {
        self.global_pose(Some(&self.rows[frame].1))
    }
}

impl File {
    /// The pose of one frame. Without a row, it is the pose that the offsets alone give.
    fn global_pose(&self, row: Option<&[f32]>) -> GlobalPose {
        let mut pose = GlobalPose::with_capacity(self.joints.len());
        for joint in &self.joints {
            let (mut rotation, mut position) = (Quat::IDENTITY, joint.offset);
            for (channel, value) in joint.channels.iter().filter_map(|channel| Some((channel, row?[channel.column]))) {
                if channel.is_rotation {
                    rotation *= Quat::from_axis_angle(Vec3A::AXES[channel.axis].into(), value.to_radians());
                } else {
                    position[channel.axis] = value;
                }
            }
            // Some exporters give every joint position channels, and fill them with zeros.
            let position = if position == Vec3A::ZERO && joint.parent.is_some() { joint.offset } else { position };
            let (parent_rotation, origin) = joint.parent.map_or_else(Default::default, |parent| pose[parent]);
            pose.push((parent_rotation * rotation, origin + parent_rotation * position));
        }
        pose
    }
}

struct Words<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Words<'a> {
    fn take(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let length = if rest.starts_with(['{', '}']) {
            1
        } else {
            rest.find(|c| ends(c) || c == '{' || c == '}').unwrap_or(rest.len())
        };
        self.rest = &rest[length..];
        &rest[..length]
    }

    fn word(&mut self) -> &'a str {
        self.take(|c| c.is_whitespace() || c == ':')
    }

    fn fault(&self, at: &str, cause: &str) -> String {
        format!("{}: {cause}", TextPosition::of(self.text, at.as_ptr() as usize - self.text.as_ptr() as usize))
    }

    fn unexpected(&self, word: &str, expected: &str) -> String {
        let found = if word.is_empty() {
            "nothing".into()
        } else {
            format!("\"{}\"", word.chars().take(24).collect::<String>())
        };
        self.fault(word, &format!("expected {expected}, but found {found}"))
    }

    fn keyword(&mut self, keyword: &str) -> Result<(), String> {
        let word = self.word();
        self.rest = self.rest.trim_start().trim_start_matches(':');
        if word.eq_ignore_ascii_case(keyword) { Ok(()) } else { Err(self.unexpected(word, keyword)) }
    }

    fn number(&mut self) -> Result<f64, String> {
        let word = self.word();
        number(word).ok_or_else(|| self.unexpected(word, "a number"))
    }
}

/// An exporter on a European system may write a decimal comma.
fn number(word: &str) -> Option<f64> {
    word.parse().or_else(|_| word.replace(',', ".").parse()).ok().filter(|number: &f64| number.abs() <= 1e9)
}

pub fn parse(text: &str) -> Result<File, String> {
    let mut words = Words { text, rest: text };
    words.keyword("HIERARCHY")?;
    let (joints, columns) = hierarchy(&mut words)?;
    words.keyword("Frames")?;
    let (count_at, count) = (words.rest.trim_start(), words.number()?);
    words.keyword("Frame")?;
    words.keyword("Time")?;
    let (time_at, frame_seconds) = (words.rest.trim_start(), words.number()?);
    if !(1e-5..=3600.0).contains(&frame_seconds) {
        return Err(words.fault(time_at, "the frame time must be a positive number of seconds"));
    }

    let (mut rows, mut faults, mut line_count) = (Vec::new(), Vec::new(), 0);
    for line in words.rest.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(MAX_FRAMES) {
        let row: Result<Vec<_>, _> =
            line.split_whitespace().map(|word| number(word).map(|n| n as f32).ok_or(word)).collect();
        match row {
            Ok(row) if row.len() == columns => rows.push((line_count, row)),
            _ if faults.len() >= MAX_FAULTS => {}
            Ok(row) => {
                faults.push(words.fault(line, &format!("the frame has {} numbers for {columns} channels", row.len())))
            }
            Err(word) => faults.push(words.unexpected(word, "a number")),
        }
        line_count += 1;
    }
    if rows.is_empty() {
        return Err(faults.into_iter().next().unwrap_or_else(|| words.fault(words.rest, "there are no frames")));
    }
    // Some exporters count one too many.
    if count > (line_count + 1) as f64 {
        faults.push(words.fault(count_at, &format!("only {line_count} of these {count} frames could be read")));
    }
    Ok(File { joints, frame_seconds, rows, faults })
}

/// Reads up to and including `MOTION`, and also returns the number of channels.
fn hierarchy(words: &mut Words) -> Result<(Vec<Joint>, usize), String> {
    let (mut joints, mut open, mut columns) = (Vec::<Joint>::new(), Vec::new(), 0);
    loop {
        let word = words.word();
        match (word.to_ascii_uppercase().as_str(), open.last().copied()) {
            ("ROOT" | "JOINT" | "END", _) if joints.len() == MAX_JOINTS => {
                return Err(words.fault(word, &format!("there are more than {MAX_JOINTS} joints")));
            }
            (kind @ ("ROOT" | "JOINT" | "END"), parent) => {
                let name = words.take(|c| c == '\n' || c == '\r').trim();
                if name != "{" {
                    words.keyword("{")?;
                }
                open.push(joints.len());
                let name = if kind == "END" { String::new() } else { name.into() };
                joints.push(Joint { name, parent, offset: Vec3A::ZERO, channels: Vec::new() });
            }
            ("OFFSET", Some(joint)) => {
                joints[joint].offset =
                    Vec3A::new(words.number()? as f32, words.number()? as f32, words.number()? as f32);
            }
            ("CHANNELS", Some(joint)) if joints[joint].channels.is_empty() => {
                for _ in 0..words.number()?.min(9.0) as usize {
                    let word = words.word();
                    let name = word.to_ascii_lowercase();
                    let known = name.split_at_checked(1).and_then(|(axis, kind)| Some(("xyz".find(axis)?, kind)));
                    match known {
                        Some((_, "scale")) => {}
                        Some((axis, kind @ ("position" | "rotation"))) => {
                            joints[joint].channels.push(Channel {
                                column: columns,
                                axis,
                                is_rotation: kind == "rotation",
                            });
                        }
                        _ => return Err(words.unexpected(word, "a channel such as Xrotation")),
                    }
                    columns += 1;
                }
            }
            ("}", Some(_)) => _ = open.pop(),
            ("MOTION", None) => return Ok((joints, columns)),
            (_, Some(_)) => return Err(words.unexpected(word, "OFFSET, CHANNELS, JOINT, End Site or }")),
            (_, None) => return Err(words.unexpected(word, "ROOT or MOTION")),
        }
    }
}
