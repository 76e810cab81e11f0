extends Node
## The desktop's picture of the scene: its viewport, and whether the show's camera or the free one films it.

signal changed

const Keys := preload("res://demo/show/keys.gd")
const OrbitCamera := preload("res://demo/orbit_camera.gd")

@export var dance: DanceScene

var is_free := false:
	set(value):
		is_free = value
		_pick_camera()
		changed.emit()
## The picture's size in the window, and how many pixels each of those units has.
var shown_size := Vector2(640, 360):
	set(value):
		shown_size = value
		_resize()
var pixel_ratio := 1.0
## A size in pixels that takes the place of the window's, or zero.
var fixed_size := Vector2i.ZERO:
	set(value):
		fixed_size = value
		_resize()

@onready var viewport: SubViewport = $Viewport
@onready var orbit: OrbitCamera = $Viewport/OrbitCamera


func _ready() -> void:
	viewport.msaa_3d = get_viewport().msaa_3d
	dance.load_finished.connect(_on_loaded.unbind(1))


func camera() -> Camera3D:
	return viewport.get_camera_3d()


## Switches to the free camera without a jump.
func take_over() -> void:
	if not is_free:
		var first := dance.get_dancer(dance.get_dancer_names()[0]) if dance.get_dancer_names() else dance
		orbit.take_over(camera(), first.global_position)
		is_free = true


func frame_dancers() -> void:
	orbit.fov = 35
	orbit.frame_dancers(dance)
	is_free = true


func toggle_camera() -> void:
	if is_free:
		is_free = false
	else:
		frame_dancers()


func _on_loaded() -> void:
	_pick_camera()
	viewport.transparent_bg = Keys.text(dance.get_definition(), ["Look", "Backdrop"]).to_lower() in ["transparent", "2"]


func _pick_camera() -> void:
	if viewport.is_ancestor_of(dance):
		(orbit if is_free or dance.get_camera() == null else dance.get_camera()).make_current()


func _resize() -> void:
	viewport.size_2d_override = Vector2i.ZERO if fixed_size else Vector2i(shown_size).maxi(2)
	viewport.size = fixed_size if fixed_size else Vector2i(shown_size * pixel_ratio).maxi(2)
