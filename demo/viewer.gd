extends Node3D
## Plays the scene layers on the command line, or the sample.

const OrbitCamera := preload("res://demo/orbit_camera.gd")
const SAMPLE := "res://demo/sample/scene.json"

@onready var _dance: DanceScene = $Dance
@onready var _camera: OrbitCamera = $OrbitCamera


func _ready() -> void:
	var layers := OS.get_cmdline_user_args()
	_dance.layers = layers if not layers.is_empty() else PackedStringArray([SAMPLE])
	_dance.load_scene()
	await _dance.load_finished
	_camera.frame_dancers(_dance)
