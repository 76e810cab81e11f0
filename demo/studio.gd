extends Node3D
## The demo's light. Toon skin shows its own colour where the ambient and the key light add up to 1, and burns above.

const Arrangement := preload("res://demo/arrangement.gd")
## The brightness of MMD's usual light, whose colour is a grey of 0.6.
const USUAL_BRIGHTNESS := 0.32
## godot-vrm's shader shows about four fifths of the light that reaches it, and on Compatibility two thirds.
const GODOT_VRM_GAIN := 1.2
const GODOT_VRM_COMPATIBILITY_GAIN := 1.45

## A dance with light keys takes the place of the key light.
var dance: DanceScene

var _toon_energy := 0.0

@onready var _key_light: DirectionalLight3D = $KeyLight


func _ready() -> void:
	var is_compatibility := RenderingServer.get_current_rendering_method() == "gl_compatibility"
	# Compatibility draws a light with shadows too brightly on every material but Odori's own.
	_key_light.shadow_enabled = not is_compatibility
	var has_godot_vrm := ResourceLoader.exists("res://addons/vrm/vrm_extension.gd")
	if has_godot_vrm and ProjectSettings.get_setting("odori/loading/use_godot_vrm"):
		var gain := GODOT_VRM_COMPATIBILITY_GAIN if is_compatibility else GODOT_VRM_GAIN
		_key_light.light_energy *= gain
		($Environment as WorldEnvironment).environment.ambient_light_energy *= gain
	_toon_energy = _key_light.light_energy


## MMD's models take no ambient light, so where they dance alone the key light gives all of it.
func suit_dancers() -> void:
	var dancers: Dictionary = dance.get_definition().get("Motions", {})
	var are_all_mmd := not dancers.is_empty()
	for dancer: Dictionary in dancers.values():
		var model: Dictionary = dancer.get("Model", {})
		var path: String = model.get("ModelFilePath", "")
		are_all_mmd = are_all_mmd and Arrangement.extension_of(path) in ["pmx", "pmd"]
	_key_light.light_energy = 1.0 if are_all_mmd else _toon_energy


func _process(_delta: float) -> void:
	var light := dance.get_light() if dance else null
	_key_light.visible = light == null
	if light == null:
		return
	for property: StringName in [
		&"shadow_enabled",
		&"shadow_blur",
		&"shadow_normal_bias",
		&"light_specular",
		&"directional_shadow_mode",
		&"directional_shadow_max_distance",
	]:
		if light.get(property) != _key_light.get(property):
			light.set(property, _key_light.get(property))
	# A dance may dim its light, but never make it brighter than the key light.
	var color := light.light_color.srgb_to_linear()
	light.light_energy = _key_light.light_energy / maxf(USUAL_BRIGHTNESS, maxf(color.r, maxf(color.g, color.b)))
