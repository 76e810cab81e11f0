//! AnimLite's wildcards: `*` matches any run of characters, `?` one character, and `#` one digit or a literal `#`.

use regex::{Regex, RegexBuilder};

/// Matches whole names, in linear time whatever the pattern.
pub struct Pattern(Option<Regex>);

impl Pattern {
    pub fn is_wild(key: &str) -> bool {
        key.contains(['*', '?', '#'])
    }

    /// Compiles an entry's key, which has no escapes.
    pub fn of_key(key: &str) -> Self {
        Self::compiled(&key.chars().map(expression_for).collect::<String>())
    }

    /// Compiles a pattern for mesh or material names, in which a backslash makes the next character literal.
    pub fn with_escapes(pattern: &str, ignores_case: bool) -> Self {
        let (mut characters, mut expression) = (pattern.chars(), String::from(if ignores_case { "(?i)" } else { "" }));
        while let Some(character) = characters.next() {
            let escaped = (character == '\\').then(|| characters.next()).flatten();
            expression +=
                &escaped.map_or_else(|| expression_for(character), |literal| regex::escape(&literal.to_string()));
        }
        Self::compiled(&expression)
    }

    fn compiled(expression: &str) -> Self {
        // Only a pattern of absurd size fails to compile, and that matches nothing.
        Self(RegexBuilder::new(&format!("(?s)^{expression}$")).size_limit(1 << 18).build().ok())
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(name))
    }
}

fn expression_for(character: char) -> String {
    match character {
        '*' => ".*".into(),
        '?' => ".".into(),
        '#' => r"[\d#]".into(),
        literal => regex::escape(literal.encode_utf8(&mut [0; 4])),
    }
}
