//! An MMD model's credit. The format has only a name and a free comment, and the terms are in a readme.

use odori_motion::avatar::Meta;
use odori_motion::formats::mmd_model::MmdModel;
use odori_motion::mmd::fold_name;

/// The caption scene translates these words.
const LICENCE: &str = "see its readme";
/// The labels that comments put before the author, as `fold_name` spells them.
const AUTHOR_LABELS: [&str; 10] =
    ["モデリング", "モデル制作", "モデル製作", "モデル作成", "作者", "制作", "製作", "制作者", "author", "modeling"];

pub fn meta_of(model: &MmdModel) -> Meta {
    let author = |line: &str| {
        let (label, name) = line.split_once([':', '：'])?;
        let is_author = AUTHOR_LABELS.contains(&fold_name(label.trim()).as_str()) && !name.trim().is_empty();
        is_author.then(|| name.trim().to_owned())
    };
    Meta {
        name: model.name.trim().into(),
        authors: model.comment.lines().filter_map(author).collect(),
        copyright: model.comment.trim().replace("\r\n", "\n"),
        licence_name: LICENCE.into(),
        requires_credit: true,
        ..Meta::default()
    }
}
