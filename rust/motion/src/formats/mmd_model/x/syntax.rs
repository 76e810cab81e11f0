//! The syntax of a text `.x` file: nested objects that hold numbers and strings.
//!
//! Exporters disagree about where commas and semicolons go, so both count as white space.

use nom::Parser;
use nom::number::complete::double;

use crate::text::TextPosition;

const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct Object<'a> {
    /// Its template's name, such as `Mesh`. It is empty for a reference to another object.
    pub kind: &'a str,
    pub name: &'a str,
    /// Where it starts in the text.
    pub offset: usize,
    pub numbers: Vec<f64>,
    pub strings: Vec<&'a str>,
    pub children: Vec<Self>,
}

impl<'a> Object<'a> {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.eq_ignore_ascii_case(kind)
    }

    pub fn child(&self, kind: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.is(kind))
    }
}

/// Returns an object that holds the file's top-level ones. `start` is the offset that follows the header.
pub fn parse(text: &str, start: usize) -> Result<Object<'_>, String> {
    let (mut tokens, mut open) = (Tokens { text, offset: start }, vec![Object::default()]);
    let fail = |offset, cause: &str| Err(format!("{}: {cause}", TextPosition::of(text, offset)));
    // The words since the last brace, which are the next object's kind and name.
    let mut words: Vec<(usize, &str)> = Vec::new();
    while let Some((offset, token)) = tokens.next() {
        let depth = open.len();
        let current = &mut open[depth - 1];
        match token {
            "{" if depth > MAX_DEPTH => return fail(offset, "its objects are nested too deeply"),
            "{" => {
                let (offset, kind) = words.first().copied().unwrap_or((offset, ""));
                open.push(Object { kind, name: words.get(1).map_or("", |word| word.1), offset, ..Object::default() });
                words.clear();
            }
            "}" if depth == 1 => return fail(offset, "this brace closes nothing"),
            "}" => {
                let mut object = open.remove(depth - 1);
                if object.kind.is_empty() {
                    object.name = words.first().map_or("", |word| word.1);
                }
                open[depth - 2].children.push(object);
                words.clear();
            }
            _ if token.starts_with('"') => current.strings.push(token.trim_matches('"')),
            _ => match number(token).filter(|_| words.is_empty() && !current.kind.is_empty()) {
                Some(number) => current.numbers.push(number),
                None => words.push((offset, token)),
            },
        }
    }
    match open.pop() {
        Some(root) if open.is_empty() => Ok(root),
        unclosed => fail(unclosed.map_or(0, |object| object.offset), "this object never ends; the file is cut short"),
    }
}

/// Visual C++ prints what is not a number as `1.#QNAN` or `-1.#IND`, which counts as 0.
fn number(token: &str) -> Option<f64> {
    match double::<_, ()>.parse(token).ok()? {
        ("", number) if number.is_finite() => Some(number),
        (rest, _) => (rest.is_empty() || rest.starts_with('#')).then_some(0.0),
    }
}

struct Tokens<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Tokens<'a> {
    /// The next token, with its offset.
    fn next(&mut self) -> Option<(usize, &'a str)> {
        let is_space = |c: char| c.is_whitespace() || matches!(c, ',' | ';');
        loop {
            let rest = self.text.get(self.offset..)?.trim_start_matches(is_space);
            let start = self.text.len() - rest.len();
            let is_comment = rest.starts_with('#') || rest.starts_with("//");
            let length = match rest.chars().next()? {
                _ if is_comment => rest.find(['\n', '\r']),
                '{' | '}' => Some(1),
                '"' => rest[1..].find('"').map(|end| end + 2),
                _ => rest.find(|c| is_space(c) || matches!(c, '{' | '}' | '"')),
            };
            self.offset = start + length.unwrap_or(rest.len());
            if !is_comment {
                return Some((start, &self.text[start..self.offset]));
            }
        }
    }
}
