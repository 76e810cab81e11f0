extends XROrigin3D
## The visitor. The left stick walks, and the right stick turns in steps.

const WALK_SPEED := 1.5
const SNAP_TURN := deg_to_rad(30)
const DEAD_ZONE := 0.2
## The stick must come back this far before it turns again.
const TURN_THRESHOLDS := Vector2(0.3, 0.7)

var _may_turn := true

@onready var head: XRCamera3D = $Head
@onready var hands: Array[XRController3D] = [$Left as XRController3D, $Right as XRController3D]


func _process(delta: float) -> void:
	var push := hands[0].get_vector2(&"primary")
	if push.length() > DEAD_ZONE:
		position += Vector3(push.x, 0, -push.y).rotated(Vector3.UP, heading()) * WALK_SPEED * delta

	var turn := hands[1].get_vector2(&"primary").x
	if absf(turn) < TURN_THRESHOLDS.x:
		_may_turn = true
	elif absf(turn) > TURN_THRESHOLDS.y and _may_turn:
		_may_turn = false
		# About the head, which may be far from the middle of the room.
		var pivot := head.global_position
		rotate_y(-signf(turn) * SNAP_TURN)
		global_position += pivot - head.global_position


func heading() -> float:
	return head.global_rotation.y
