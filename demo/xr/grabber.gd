extends RefCounted
## Carries a dancer or a prop on a controller's ray. It stays on its floor, and turns as the wrist is rolled.

const Cast := preload("res://demo/show/cast.gd")
const Document := preload("res://demo/show/document.gd")
const Picker := preload("res://demo/show/picker.gd")
## A wrist rolls less than half a turn, and a dancer must be able to face any way.
const TURN_GAIN := 2.0

var hand: XRController3D
var member: Array
## How far along the ray the member is held.
var reach: float

var _document: Document
var _start: Dictionary
var _start_hand: Transform3D


## `member` is empty if the hand points at nobody.
func _init(document: Document, controller: XRController3D) -> void:
	_document = document
	hand = controller
	_start = document.definition
	_start_hand = hand.global_transform
	var picked := Picker.new(document, _start_hand.origin, -_start_hand.basis.z)
	member = picked.member
	reach = _start_hand.origin.distance_to(picked.point)


func follow() -> void:
	if member not in Cast.members(_document.definition):
		return
	var held := Vector3.FORWARD * reach
	var travel := (hand.global_transform * held - _start_hand * held).slide(Vector3.UP)
	var roll := wrapf(_roll_of(hand.global_basis) - _roll_of(_start_hand.basis), -PI, PI)
	var degrees := Cast.rotation_of(_start, member)
	degrees.y = wrapf(degrees.y + TURN_GAIN * rad_to_deg(roll), -180, 180)
	var next := _document.draft()
	Cast.move(next, member, Cast.position_of(_start, member) + travel)
	Cast.rotate(next, member, degrees)
	_document.change(next, "grab")


func _roll_of(basis: Basis) -> float:
	return basis.get_euler(EULER_ORDER_YXZ).z
