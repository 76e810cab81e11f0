extends XROrigin3D
## The visitor. The left stick walks, and the right stick turns in steps.

const WALK_SPEED := 1.5
const SNAP_TURN := deg_to_rad(30)
const DEAD_ZONE := 0.2
## The stick must come back this far before it turns again.
const TURN_THRESHOLDS := Vector2(0.3, 0.7)
## On a table top the visitor is this many times as large, so that hair and outlines need no change.
const TABLE_SCALE := 8.0
## Where the stage's middle then is from the eyes, in metres of the room.
const TABLE_OFFSET := Vector3(0, -0.45, -0.7)

var _may_turn := true
## Where the visitor stood at full size.
var _standing := Transform3D.IDENTITY

@onready var head: XRCamera3D = $Head
@onready var hands: Array[XRController3D] = [$Left as XRController3D, $Right as XRController3D]


func _process(delta: float) -> void:
	var push := hands[0].get_vector2(&"primary")
	if push.length() > DEAD_ZONE:
		position += Vector3(push.x, 0, -push.y).rotated(Vector3.UP, heading()) * WALK_SPEED * world_scale * delta

	var turn := hands[1].get_vector2(&"primary").x
	if absf(turn) < TURN_THRESHOLDS.x:
		_may_turn = true
	elif absf(turn) > TURN_THRESHOLDS.y and _may_turn:
		_may_turn = false
		# About the head, which may be far from the middle of the room.
		var pivot := head.global_position
		rotate_y(-signf(turn) * SNAP_TURN)
		global_position += pivot - head.global_position


func _exit_tree() -> void:
	world_scale = 1


func set_table_top(is_on: bool) -> void:
	var eyes := head.position / world_scale
	world_scale = TABLE_SCALE if is_on else 1.0
	head.near = 0.05 * world_scale
	# Tracking would move the head only on the next frame.
	head.position = eyes * world_scale
	if is_on:
		_standing = transform
		rotation.y -= heading()
		global_position += -TABLE_OFFSET * TABLE_SCALE - head.global_position
	else:
		transform = _standing


func heading() -> float:
	return head.global_rotation.y
