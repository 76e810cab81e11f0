extends "res://demo/ui/panels/form_panel.gd"
## The show's music and camera.

const MUSIC := ["Audio", "AudioFilePath"]
const CAMERA := ["Camera", "AnimationFilePath"]
const LIGHT := ["Camera", "LightFilePath"]


func _ready() -> void:
	var document := viewer.document
	form.add_heading("Music")
	form.add_file("Song", file_names.bind(MUSIC), choose_files.bind("Music"), document.edit.bind(_remove_music))
	form.add_slider("Volume", key(["Audio", "Volume"], 1.0), [0, 2, 0.01])
	form.add_number("Starts after", key(["Audio", "DelayTime"], 0.0), [-3600, 3600, 0.05], "s")

	form.add_heading("Camera")
	form.add_file(
		"Motion", file_names.bind(CAMERA), choose_files.bind("Motions", "cameras"), document.put.bind(CAMERA, null)
	)
	var for_motion: Array[Control] = [
		form.add_number("Delay", key(["Camera", "DelayTime"], 0.0), [-3600, 3600, 0.05], "s"),
		form.add_choice("Made at", key(["Camera", "FrameRate"], 30.0), MOTION_RATES),
		form.add_toggle("Fit to the first dancer", key(["Camera", "Fit"], false)),
	]
	for control in for_motion:
		form.show_when(control, func() -> bool: return file_names(CAMERA) != "")
	var automatic := form.add_toggle("Automatic camera", key(["Camera", "Automatic"], false))
	var note := Widgets.hint("With no camera motion, it follows the dancers and cuts to the music.")
	form.add_child(note)
	for control: Control in [automatic, note]:
		form.show_when(control, func() -> bool: return file_names(CAMERA) == "")
	form.add_file(
		"Light motion", file_names.bind(LIGHT), choose_files.bind("Motions", "lights"), document.put.bind(LIGHT, null)
	)


func _remove_music(definition: Dictionary) -> void:
	Keys.put(definition, MUSIC, null)
	Keys.put(definition, ["AudioInformation"], null)
