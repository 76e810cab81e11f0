extends RefCounted
## Finds the dancer or prop that a ray meets first. A stage is all around, so it is picked only from the list.

const Cast := preload("res://demo/show/cast.gd")
const Document := preload("res://demo/show/document.gd")
const OrbitCamera := preload("res://demo/orbit_camera.gd")

## An empty path if the ray meets nobody.
var member := []
var point := Vector3.ZERO


func _init(document: Document, origin: Vector3, direction: Vector3) -> void:
	var nearest := INF
	for candidate in Cast.members(document.definition):
		var node := document.node_of(candidate)
		if node == null or Cast.is_stage(candidate) or Cast.is_held(candidate):
			continue
		var player := document.dance.get_player(str(candidate[1])) if Cast.is_dancer(candidate) else null
		var bounds := OrbitCamera.bounds_of_dancer(player) if player else AABB()
		bounds = bounds if bounds.has_surface() else OrbitCamera.bounds_of_meshes(node)
		var hit: Variant = bounds.intersects_ray(origin, direction)
		# The boxes of dancers side by side overlap, so the one whose middle is nearest to the ray wins.
		var miss := (bounds.get_center() - origin).normalized().distance_to(direction)
		if hit != null and miss < nearest:
			nearest = miss
			member = candidate
			point = hit
