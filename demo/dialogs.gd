extends Node
## The viewer's questions. Each calls back with its answer, and not at all if it is cancelled.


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
	dialog.add_child(line)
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


func _pop_up(dialog: AcceptDialog, size: Vector2i) -> void:
	for old: Window in get_children():
		old.hide()
		remove_child(old)
		old.queue_free()
	add_child(dialog)
	dialog.popup_centered(size)
