//! Corrects the class reference that gdext registers.

/// gdext files a property's text under its Rust field's name, and `loop` is a keyword that no field can have. A class
/// that is loaded again replaces its earlier reference.
pub fn rename_loop() {
    const FIELD: &str = r#"<member name="looping""#;
    for xml in godot::docs::__gather_xml_docs().filter(|xml| xml.contains(FIELD)) {
        let xml = xml.replace(FIELD, r#"<member name="loop""#);
        // SAFETY: the text is UTF-8 and has this length. Only the editor has this function, and reaches this stage.
        unsafe {
            godot::sys::interface_fn!(editor_help_load_xml_from_utf8_chars_and_len)(
                xml.as_ptr().cast(),
                xml.len() as i64,
            );
        }
    }
}
