extends "res://demo/ui/panels/form_panel.gd"
## Presets and controls for the sky, the floor and the light.

const Cast := preload("res://demo/show/cast.gd")
const Looks := preload("res://demo/show/looks.gd")
const BACKDROPS := {"Sky": "sky", "Plain colour": "color", "Transparent": "transparent"}


func _ready() -> void:
	var presets := GridContainer.new()
	presets.columns = 2
	for preset_name in Looks.PRESETS:
		presets.add_child(Widgets.wide(_preset_button(preset_name)))
	form.add_child(presets)

	form.add_heading("Backdrop")
	form.add_choice("Kind", Field.new(_backdrop, _look("Backdrop").write), BACKDROPS)
	form.show_when(form.add_color("Sky", _look("SkyColor")), _has_backdrop.bind("sky"))
	form.show_when(form.add_color("Horizon", _look("HorizonColor")), _has_backdrop.bind("sky"))
	form.show_when(form.add_color("Colour", _look("BackdropColor")), _has_backdrop.bind("color"))
	form.add_toggle("Floor", _look("Floor"))
	form.show_when(form.add_color("Floor colour", _look("FloorColor")), _look("Floor").read)

	form.add_heading("Key light")
	form.add_color("Light colour", _look("LightColor"))
	form.add_slider("Strength", _look("LightEnergy"), [0, 2, 0.01])
	form.add_slider("Direction", _look("LightAzimuth"), [-180, 180, 1])
	form.add_slider("Elevation", _look("LightElevation"), [-10, 90, 1])
	var shadows := form.add_toggle("Shadows", _look("Shadows"))
	if RenderingServer.get_current_rendering_method() == "gl_compatibility":
		shadows.disabled = true
		shadows.tooltip_text = "Shadows need a graphics driver with Vulkan."
	var keys_note := Widgets.hint("The camera motion's light keys set the colour and the direction.")
	form.add_child(keys_note)
	form.show_when(keys_note, func() -> bool: return viewer.dance.get_light() != null)
	viewer.dance.load_finished.connect(refresh.unbind(1))

	form.add_heading("Atmosphere")
	form.add_color("Shade colour", _look("AmbientColor"))
	form.add_slider("Ambient", _look("AmbientEnergy"), [0, 1, 0.01])
	form.add_slider("Bloom", _look("Bloom"), [0, 1, 0.01])


func _look(look_key: String) -> Field:
	return key(["Look", look_key], Looks.DEFAULT.get(look_key, false))


## A file may give a choice in any case, or by its number.
func _backdrop() -> String:
	var given := str(_look("Backdrop").read.call()).strip_edges().to_lower()
	return BACKDROPS.values()[given.to_int()] if given.is_valid_float() else given


func _has_backdrop(backdrop: String) -> bool:
	return _backdrop() == backdrop


func _preset_button(preset_name: String) -> Button:
	var button := Widgets.button(preset_name, _use_preset.bind(preset_name))
	var look := Looks.preset(preset_name, false)
	var colors := (
		[look.SkyColor, look.HorizonColor] if look.Backdrop == "sky" else [look.BackdropColor, look.BackdropColor]
	)
	var swatch := GradientTexture2D.new()
	swatch.gradient = Gradient.new()
	for index in 2:
		swatch.gradient.set_color(
			index, Color(str(colors[index])) if look.Backdrop != "transparent" else Color(1, 1, 1, 0.15)
		)
	swatch.fill_to = Vector2.DOWN
	swatch.width = 20
	swatch.height = 20
	button.icon = swatch
	button.alignment = HORIZONTAL_ALIGNMENT_LEFT
	button.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	return button


func _use_preset(preset_name: String) -> void:
	var has_stage := Cast.backgrounds(viewer.document.definition).any(Cast.is_stage)
	viewer.document.edit(Keys.put_all.bind(["Look"], Looks.preset(preset_name, has_stage)))
