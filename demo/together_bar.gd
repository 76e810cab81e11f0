extends HBoxContainer
## Host, Join and Leave, for the desktop and the headset alike.

const Dialogs := preload("res://demo/dialogs.gd")
const Together := preload("res://demo/together.gd")

var _together: Together
var _host := Button.new()
var _join := Button.new()
var _leave := Button.new()
var _control := CheckButton.new()
var _status := Label.new()


func _init() -> void:
	var buttons: Dictionary[String, Button] = {
		"Host": _host, "Join": _join, "Leave": _leave, "Guests control": _control
	}
	for text in buttons:
		buttons[text].name = text
		buttons[text].text = text
		buttons[text].focus_mode = FOCUS_NONE
		add_child(buttons[text])
	_status.name = "Status"
	_status.clip_text = true
	_status.size_flags_horizontal = SIZE_EXPAND_FILL
	add_child(_status)


func steer(together: Together, dialogs: Dialogs) -> void:
	_together = together
	_host.pressed.connect(together.host)
	_join.pressed.connect(dialogs.ask_text.bind("The host's address", false, together.join))
	_leave.pressed.connect(together.leave)
	_control.toggled.connect(func(is_on: bool) -> void: together.lets_guests_control = is_on)
	together.changed.connect(_refresh)
	_refresh()


func _refresh() -> void:
	_host.visible = not _together.is_active()
	_join.visible = _host.visible
	_leave.visible = _together.is_active()
	_control.visible = _together.is_active() and not _together.is_guest()
	_status.text = _together.status
