//! Parses lenient JSON into a tree that records the position of each key and value.

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use odori_motion::text::TextPosition;
use serde_json::Value;

/// The parser's own limit on nesting.
const PARSERS_DEPTH: usize = 512;

pub struct Node {
    /// The byte offset where the node starts, if it was parsed from text.
    pub offset: Option<usize>,
    pub content: Content,
}

pub enum Content {
    Scalar(Value),
    Array(Vec<Node>),
    /// In file order, repeated keys included.
    Object(Vec<Member>),
}

pub struct Member {
    pub key: String,
    pub key_offset: Option<usize>,
    pub value: Node,
}

/// Returns `None` for a text with only comments and white space. An error gives the line and column.
pub fn parse(text: &str, max_depth: usize) -> Result<Option<Node>, String> {
    let text = mend_backslashes(text);
    let options = ParseOptions { allow_missing_commas: false, allow_non_finite_numbers: false, ..Default::default() };
    let max_depth = max_depth.min(PARSERS_DEPTH);
    let too_deep = |offset| {
        let place = TextPosition::of(&text, offset);
        format!("{place}: nested more than {max_depth} deep, the limit set by odori/limits/json_depth")
    };
    let parsed = parse_to_ast(&text, &CollectOptions::default(), &options).map_err(|error| match error.kind() {
        ParseErrorKind::NestingDepthExceeded => too_deep(error.range().start),
        ParseErrorKind::UnexpectedToken => unexpected(&text, error.range().start),
        kind => format!("{}: {kind}", TextPosition::of(&text, error.range().start)),
    })?;
    parsed.value.map(|value| Node::from_ast(value, max_depth).map_err(too_deep)).transpose()
}

/// The error message for an unexpected character. It quotes the character, since one from a word processor or a
/// Japanese keyboard can look much like the right one.
fn unexpected(text: &str, offset: usize) -> String {
    let found = text[text.floor_char_boundary(offset)..].chars().next().unwrap_or(' ');
    let advice = match found {
        '“' | '”' | '‘' | '’' => ". Use straight quotes",
        '！'..='～' | '、' => ". Use half-width punctuation",
        _ => "",
    };
    format!("{}: unexpected {found:?}{advice}", TextPosition::of(text, offset))
}

/// A placeholder for a backslash that escapes nothing. It is one byte too, so that offsets stay correct.
const LONE_BACKSLASH: char = '\u{7F}';

/// Makes the single backslashes literal in any string that has an escape which JSON does not allow. People paste
/// Windows paths, and AnimLite's manual writes `\&` in URLs.
fn mend_backslashes(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['"', '\'', '/']) {
        let token = &rest[start..];
        let length = match token.as_bytes() {
            [b'/', b'/', ..] => token.find(['\n', '\r']).unwrap_or(token.len()),
            [b'/', b'*', ..] => token[2..].find("*/").map_or(token.len(), |end| end + 4),
            [b'/', ..] => 1,
            _ => string_length(token),
        };
        mended.push_str(&rest[..start]);
        let token = &token[..length];
        if !token.starts_with('/') && has_false_escape(token) {
            let parts: Vec<_> = token.split(r"\\").map(|part| part.replace('\\', "\u{7F}")).collect();
            let quote = &token[..1];
            let token = parts.join(r"\\").replace("\u{7F}/", r"\/");
            mended.push_str(&token.replace(&format!("{LONE_BACKSLASH}{quote}"), &format!("\\{quote}")));
        } else {
            mended.push_str(token);
        }
        rest = &rest[start + length..];
    }
    mended + rest
}

fn string_length(token: &str) -> usize {
    let bytes = token.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}

fn has_false_escape(string: &str) -> bool {
    string.split(r"\\").flat_map(|part| part.split('\\').skip(1)).any(|after| match after.as_bytes() {
        [b'u', digits @ ..] => !digits.get(..4).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
        [b'"' | b'\'' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' | b'\n' | b'\r', ..] => false,
        _ => true,
    })
}

impl Node {
    /// Fails with the offset of a value that is nested too deeply.
    fn from_ast(value: ast::Value, depth_left: usize) -> Result<Self, usize> {
        let offset = value.start();
        let inner = |value| Self::from_ast(value, depth_left.checked_sub(1).ok_or(offset)?);
        let restored = |text: &str| text.replace(LONE_BACKSLASH, "\\");
        let content = match value {
            ast::Value::StringLit(text) => Content::Scalar(restored(&text.value).into()),
            ast::Value::NumberLit(number) => Content::Scalar(parse_number(number.value)),
            ast::Value::BooleanLit(truth) => Content::Scalar(truth.value.into()),
            ast::Value::NullKeyword(_) => Content::Scalar(Value::Null),
            ast::Value::Array(array) => {
                Content::Array(array.elements.into_iter().map(inner).collect::<Result<_, _>>()?)
            }
            ast::Value::Object(object) => {
                let members = object.properties.into_iter().map(|member| {
                    let (key, key_offset) = (restored(member.name.as_str()), Some(member.range.start));
                    inner(member.value).map(|value| Member { key, key_offset, value })
                });
                Content::Object(members.collect::<Result<_, _>>()?)
            }
        };
        Ok(Self { offset: Some(offset), content })
    }

    pub fn from_value(value: &Value) -> Self {
        let member =
            |(key, value): (&String, _)| Member { key: key.clone(), key_offset: None, value: Self::from_value(value) };
        let content = match value {
            Value::Array(items) => Content::Array(items.iter().map(Self::from_value).collect()),
            Value::Object(members) => Content::Object(members.iter().map(member).collect()),
            scalar => Content::Scalar(scalar.clone()),
        };
        Self { offset: None, content }
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(scalar) => scalar.clone(),
            Content::Array(items) => items.iter().map(Self::to_value).collect(),
            Content::Object(members) => members.iter().map(|m| (m.key.clone(), m.value.to_value())).collect(),
        }
    }

    pub fn scalar(&self) -> Option<&Value> {
        if let Content::Scalar(scalar) = &self.content { Some(scalar) } else { None }
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(Value::is_null)
    }
}

/// A number too large to represent stays text, so that its field's error message can quote it.
fn parse_number(text: &str) -> Value {
    let hexadecimal = || i64::from_str_radix(&text.to_ascii_lowercase().replacen("0x", "", 1), 16).ok();
    let real = || text.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
    let whole = text.parse::<i64>().ok().map(Value::from);
    whole
        .or_else(real)
        .or_else(|| hexadecimal().filter(|_| text.contains(['x', 'X'])).map(Value::from))
        .unwrap_or(text.into())
}
