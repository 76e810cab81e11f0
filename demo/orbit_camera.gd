extends Camera3D
## The free camera, which circles a point.

const RADIANS_PER_PIXEL := 0.006

var _focus := Vector3(0, 0.8, 0)
var _distance := 4.0
var _yaw := 0.0
var _pitch := -0.1


func _ready() -> void:
	_place()


## The joints of a dancer, as posed now.
static func joints_of(player: VmdPlayer) -> PackedVector3Array:
	var joints := PackedVector3Array()
	var skeleton := player.get_skeleton()
	for bone_name: StringName in [&"Hips", &"Head", &"LeftHand", &"RightHand", &"LeftFoot", &"RightFoot"]:
		var bone := player.find_humanoid_bone(bone_name)
		if bone >= 0:
			joints.append(skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin)
	return joints


## A box around a dancer as posed now, with room for its head and soles. It is empty if the model is no humanoid.
static func bounds_of_dancer(player: VmdPlayer) -> AABB:
	var joints := joints_of(player)
	if joints.size() < 2:
		return AABB()
	var trunk := joints[0].distance_to(joints[1])
	var bounds := AABB(joints[1] + Vector3.UP * 0.5 * trunk, Vector3.ZERO)
	for joint in joints:
		bounds = bounds.expand(joint)
	return bounds.grow(0.2 * trunk)


static func bounds_of_meshes(node: Node3D) -> AABB:
	var bounds := AABB()
	for mesh: MeshInstance3D in node.find_children("*", "MeshInstance3D", true, false):
		var own := mesh.global_transform * mesh.get_aabb()
		bounds = bounds.merge(own) if bounds.has_surface() else own
	return bounds


func orbit(pixels: Vector2) -> void:
	_yaw -= pixels.x * RADIANS_PER_PIXEL
	_pitch = clampf(_pitch - pixels.y * RADIANS_PER_PIXEL, -1.5, 1.5)
	_place()


func pan(pixels: Vector2) -> void:
	_focus += basis * Vector3(-pixels.x, pixels.y, 0) * _distance * 0.001
	_place()


func zoom(factor: float) -> void:
	_distance = clampf(_distance * factor, 0.2, 500)
	_place()


## Takes the place of another camera, and circles what lies as far ahead as the subject does.
func take_over(other: Camera3D, subject: Vector3) -> void:
	fov = other.fov
	_yaw = other.global_rotation.y
	_pitch = other.global_rotation.x
	_distance = maxf(1.0, (other.global_position - subject).dot(other.global_basis.z))
	_focus = other.global_position - other.global_basis.z * _distance
	_place()


## Moves so that every dancer is in view, as posed now. A portrait shows only their upper halves.
func frame_dancers(dance: DanceScene, is_portrait := false) -> void:
	var bounds := AABB()
	for dancer in dance.get_dancer_names():
		var own := bounds_of_dancer(dance.get_player(dancer))
		own = own if own.has_surface() else bounds_of_meshes(dance.get_dancer(dancer))
		bounds = bounds.merge(own) if bounds.has_surface() else own
	if not bounds.has_surface():
		bounds = AABB(Vector3(-1, 0, 0), Vector3(2, 1.6, 0))
	if is_portrait:
		bounds = AABB(bounds.get_center(), Vector3.UP * 0.5 * bounds.size.y)
	_frame(bounds, -0.12)


func frame_scenery(node: Node3D) -> void:
	var bounds := bounds_of_meshes(node)
	# A stage's sky dome or far scenery would leave nothing to see of its floor.
	_frame(bounds.intersection(AABB(Vector3(-6, -1, -6), Vector3(12, 6, 12))), -0.3)


func _frame(bounds: AABB, pitch: float) -> void:
	var height := maxf(1.25 * bounds.size.y, 1.15 * bounds.size.x / get_viewport().get_visible_rect().size.aspect())
	_yaw = 0
	_pitch = pitch
	_focus = bounds.get_center()
	_distance = maxf(0.2, 0.5 * height / tan(deg_to_rad(fov / 2)) + 0.3 * bounds.size.z)
	_place()


func _place() -> void:
	rotation = Vector3(_pitch, _yaw, 0)
	position = _focus + basis.z * _distance
