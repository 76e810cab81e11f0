extends Node
## The viewer's questions. Each calls back with its answer, and not at all if it is cancelled.

signal asked

const KEYS := "1234567890.:qwertyuiop-_asdfghjkl@!#zxcvbnm/+=&?"

## Without one, a question that takes text shows keys to point at.
var has_keyboard := true


func ask_file(title: String, mode: FileDialog.FileMode, filters: PackedStringArray, answer: Callable) -> void:
	var dialog := FileDialog.new()
	dialog.file_mode = mode
	dialog.title = title
	dialog.access = FileDialog.ACCESS_FILESYSTEM
	dialog.filters = filters
	dialog.use_native_dialog = true
	dialog.file_selected.connect(answer)
	dialog.dir_selected.connect(answer)
	_pop_up(dialog, Vector2i(800, 500))


func ask_text(question: String, is_secret: bool, answer: Callable) -> void:
	var dialog := ConfirmationDialog.new()
	var line := LineEdit.new()
	line.secret = is_secret
	dialog.title = question
	var rows := VBoxContainer.new()
	rows.add_child(line)
	if not has_keyboard:
		rows.add_child(_keys_for(line))
	dialog.add_child(rows)
	dialog.register_text_enter(line)
	dialog.confirmed.connect(func() -> void: answer.call_deferred(line.text))
	_pop_up(dialog, Vector2i(520, 0))
	line.grab_focus()


func confirm(question: String, agreement: String, answer: Callable) -> void:
	var dialog := ConfirmationDialog.new()
	dialog.dialog_text = question
	dialog.ok_button_text = agreement
	dialog.confirmed.connect(answer, CONNECT_DEFERRED)
	_pop_up(dialog, Vector2i(520, 0))


func tell(message: String) -> void:
	var dialog := AcceptDialog.new()
	dialog.dialog_text = message
	_pop_up(dialog, Vector2i(520, 0))


func _keys_for(line: LineEdit) -> Control:
	var grid := GridContainer.new()
	grid.columns = 12
	var shift := Button.new()
	shift.toggle_mode = true
	var erase := Button.new()
	erase.pressed.connect(line.delete_char_at_caret)
	for key: String in Array(KEYS.split()) + ["Aa", "Del"]:
		var button: Button = shift if key == "Aa" else (erase if key == "Del" else Button.new())
		button.text = key
		button.focus_mode = Control.FOCUS_NONE
		button.custom_minimum_size = Vector2(38, 36)
		if key in KEYS:
			var type := func() -> void: line.insert_text_at_caret(key.to_upper() if shift.button_pressed else key)
			button.pressed.connect(type)
		grid.add_child(button)
	return grid


func _pop_up(dialog: AcceptDialog, size: Vector2i) -> void:
	for old: Window in get_children():
		old.hide()
		remove_child(old)
		old.queue_free()
	dialog.dialog_autowrap = true
	dialog.theme = preload("res://demo/theme.tres")
	add_child(dialog)
	dialog.popup_centered(size)
	asked.emit()
