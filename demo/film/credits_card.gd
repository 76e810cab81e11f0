extends ColorRect
## The credits on a card of their own, for the end of a video.

const SECONDS := 4.0
const ROLES: Dictionary[String, String] = {"music": "Music", "motion": "Choreography", "model": "Models"}
## What Odori fills in where a scene names nobody.
const UNKNOWN: PackedStringArray = ["", "不明", "作者不明"]


func _init(credits: Array[Dictionary], picture: Vector2i) -> void:
	var lines := PackedStringArray()
	for kind in ROLES:
		var works := PackedStringArray()
		for credit in credits:
			var names := [credit.caption, credit.author].filter(func(text: String) -> bool: return text not in UNKNOWN)
			var work := "  /  ".join(names).replace("\n", " ").left(90)
			if credit.kind == kind and work and work not in works:
				works.append(work)
		if works:
			lines.append_array(PackedStringArray(["— %s —" % tr(ROLES[kind])]) + works + PackedStringArray([""]))

	var label := Label.new()
	label.text = "\n".join(lines).strip_edges()
	label.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	label.vertical_alignment = VERTICAL_ALIGNMENT_CENTER
	label.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	var font := preload("res://demo/ui/theme.tres").default_font
	var at_100 := font.get_multiline_string_size(label.text, HORIZONTAL_ALIGNMENT_LEFT, -1, 100).max(Vector2.ONE)
	var fitting := 80 * minf(picture.x / at_100.x, picture.y / at_100.y)
	label.add_theme_font_override(&"font", font)
	label.add_theme_font_size_override(&"font_size", maxi(1, int(minf(fitting, mini(picture.x, picture.y) / 22.0))))
	label.add_theme_constant_override(&"line_spacing", 0)
	label.set_anchors_preset(PRESET_FULL_RECT)
	add_child(label)
	color = Color("14131c")
	size = picture
