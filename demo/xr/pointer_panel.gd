extends Sprite3D
## Shows a SubViewport in the world, and turns a ray into its mouse.

var _is_pressed := false
var _last_pixel := Vector2.ZERO

@onready var viewport: SubViewport = $Viewport


func _ready() -> void:
	texture = viewport.get_texture()
	visibility_changed.connect(_on_visibility_changed)


## Returns how far the ray goes before it meets the panel, or 0 if it does not.
func point(ray: Transform3D, is_pressed: bool) -> float:
	var local := global_transform.affine_inverse() * ray
	var hit: Variant = Plane(Vector3.BACK).intersects_ray(local.origin, -local.basis.z)
	var at: Vector3 = hit if hit != null else Vector3.INF
	var pixel := Vector2(at.x, -at.y) / pixel_size + Vector2(viewport.size) / 2
	var is_over := visible and local.origin.z > 0 and Rect2(Vector2.ZERO, viewport.size).has_point(pixel)
	if is_over and pixel != _last_pixel:
		var motion := InputEventMouseMotion.new()
		motion.relative = pixel - _last_pixel
		_last_pixel = pixel
		_send(motion)
	# A drag that has left the panel still ends.
	if is_pressed != _is_pressed and (is_over or _is_pressed):
		var click := InputEventMouseButton.new()
		click.button_index = MOUSE_BUTTON_LEFT
		click.pressed = is_pressed
		_is_pressed = is_pressed
		_send(click)
	return ray.origin.distance_to(to_global(at)) if is_over else 0.0


func _on_visibility_changed() -> void:
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS if visible else SubViewport.UPDATE_DISABLED


func _send(event: InputEventMouse) -> void:
	event.position = _last_pixel
	event.global_position = _last_pixel
	event.button_mask = MOUSE_BUTTON_MASK_LEFT if _is_pressed else 0
	viewport.push_input(event)
