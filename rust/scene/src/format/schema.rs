//! The JSON Schema of scene files, made from the table that the reader checks them against.

use serde_json::{Map, Value, json};

use super::fields::{self, Field, Kind};

pub fn json_schema() -> Value {
    let mut definitions = Map::new();
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Odori scene",
        "allowComments": true,
        "allowTrailingCommas": true,
    });
    merge(&mut schema, block(fields::ROOT, false, &mut definitions));
    schema["properties"]["$schema"] = json!({ "type": "string" });
    schema["definitions"] = definitions.into();
    schema
}

fn merge(schema: &mut Value, more: Value) {
    for (key, value) in more.as_object().into_iter().flatten() {
        schema[key] = value.clone();
    }
}

fn block(fields: &[Field], keeps_others: bool, definitions: &mut Map<String, Value>) -> Value {
    let (mut properties, mut any_case) = (Map::new(), Map::new());
    for field in fields {
        let mut schema = json!({ "description": field.help });
        merge(&mut schema, of_kind(field.kind, definitions));
        // Blocks may define the same key differently, so each further definition gets a numbered name.
        let mut names =
            (1..).map(|number| if number == 1 { field.name.to_owned() } else { format!("{}{number}", field.name) });
        let name = names.find(|name| definitions.get(name).is_none_or(|known| *known == schema)).unwrap_or_default();
        let reference = json!({ "$ref": format!("#/definitions/{name}") });
        definitions.insert(name, schema);
        let old_names = fields::ALIASES.iter().filter(|alias| alias.1 == field.name).map(|alias| alias.0);
        any_case.insert(any_case_of([field.name].into_iter().chain(old_names)), reference.clone());
        properties.insert(field.name.into(), reference);
    }
    // Only an `Options` block may be null, which keeps the inherited options.
    let types = if keeps_others { json!(["object", "null"]) } else { json!("object") };
    json!({ "type": types, "properties": properties, "patternProperties": any_case, "additionalProperties": keeps_others })
}

fn of_kind(kind: Kind, definitions: &mut Map<String, Value>) -> Value {
    let number = json!({ "type": ["number", "string"], "pattern": r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$" });
    let component = json!({ "anyOf": [number, { "type": "null" }] });
    match kind {
        Kind::Block(fields) => block(fields, false, definitions),
        Kind::Options(fields) => block(fields, true, definitions),
        Kind::Entries(fields) => json!({
            "type": "object",
            "properties": { "Options": { "type": ["object", "null"] } },
            "additionalProperties": block(fields, false, definitions),
        }),
        Kind::Path | Kind::Text | Kind::Credit => json!({ "type": ["string", "null"] }),
        Kind::Color => json!({ "type": ["string", "null"], "pattern": r"^\s*#?[0-9a-fA-F]{6}\s*$" }),
        Kind::Paths | Kind::Texts | Kind::Names => {
            json!({ "type": ["string", "array", "null"], "items": { "type": ["string", "null"] } })
        }
        Kind::List(fields) => json!({ "type": ["array", "null"], "items": block(fields, false, definitions) }),
        Kind::Data => json!({}),
        Kind::Number | Kind::Rate => number,
        Kind::Bool => json!({ "type": ["boolean", "null"] }),
        Kind::Vector => json!({ "anyOf": [
            { "type": "array", "items": component },
            { "type": "object", "patternProperties": { "^[xyzXYZ]$": component }, "additionalProperties": false },
            component,
        ] }),
        Kind::Choice(choices) => json!({ "anyOf": [
            { "enum": choices.iter().map(|choice| choice.0).collect::<Value>() },
            { "enum": choices.iter().map(|choice| choice.1).collect::<Value>() },
            { "type": ["string", "null"], "pattern": any_case_of(choices.iter().map(|choice| choice.0)) },
        ] }),
    }
}

/// A regular expression that matches any of the words in any case, since JSON Schema has no flag for ignoring case.
fn any_case_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let letter = |c: char| {
        if c == '_' { c.to_string() } else { format!("[{}{}]", c.to_ascii_uppercase(), c.to_ascii_lowercase()) }
    };
    format!(
        "^({})$",
        words.into_iter().map(|word| word.chars().map(letter).collect()).collect::<Vec<String>>().join("|")
    )
}
