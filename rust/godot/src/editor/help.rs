//! Corrects the class reference that gdext registers.

use std::fmt::Write;

use crate::nodes::enums;

/// Loads each class's reference again where it needs a correction, which replaces the earlier one.
pub fn correct() {
    for original in godot::docs::__gather_xml_docs() {
        // gdext files a property's text under its Rust field's name, and `loop` is a keyword that no field can have.
        let xml = with_enums(&original.replace(r#"<member name="looping""#, r#"<member name="loop""#));
        if xml == original {
            continue;
        }
        // SAFETY: the text is UTF-8 and has this length. Only the editor has this function, and reaches this stage.
        unsafe {
            godot::sys::interface_fn!(editor_help_load_xml_from_utf8_chars_and_len)(
                xml.as_ptr().cast(),
                xml.len() as i64,
            );
        }
    }
}

fn with_enums(xml: &str) -> String {
    let mut constants = String::new();
    for own in enums::ALL.iter().filter(|own| xml.contains(&format!(r#"<class name="{}""#, (own.class)()))) {
        let group = format!(r#"enum="{}" is_bitfield="{}""#, own.name, own.is_bitfield);
        for (name, value, text) in own.values {
            _ = write!(constants, r#"<constant name="{name}" value="{value}" {group}>{text}</constant>"#);
        }
    }
    if constants.is_empty() {
        xml.into()
    } else {
        xml.replace("</class>", &format!("<constants>{constants}</constants></class>"))
    }
}
