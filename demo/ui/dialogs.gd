extends Node
## The viewer's questions, one at a time. Each is awaited, and a new one cancels the one before it.

signal asked
signal answered(dialog_id: int, is_confirmed: bool)

const Settings := preload("res://demo/settings.gd")
const THEME := preload("res://demo/ui/theme.tres")
const KEYS := "1234567890.:qwertyuiop-_asdfghjkl@!#zxcvbnm/+=&?"
const WIDTH := 480
## Room for a dialog's title and border.
const MARGIN := Vector2i(24, 72)

@export var settings: Settings

## Without one, a question that takes text shows keys to point at.
var has_keyboard := true
## The dialog that is open, or null.
var current: AcceptDialog

## A question that is asked now would never be answered, and Godot would leak its coroutine.
var _is_leaving := false


func _enter_tree() -> void:
	_is_leaving = false


func _exit_tree() -> void:
	_is_leaving = true
	if current:
		close(current, false)


## Returns whether it was confirmed. The dialog can be read until the end of that frame.
func ask(dialog: AcceptDialog, size: Vector2i) -> bool:
	if _is_leaving:
		dialog.free()
		return false
	if current:
		close(current, false)
	current = dialog
	dialog.theme = THEME
	dialog.dialog_autowrap = true
	dialog.canceled.connect(close.bind(dialog, false), CONNECT_DEFERRED)
	if dialog is not FileDialog:
		dialog.confirmed.connect(close.bind(dialog, true), CONNECT_DEFERRED)
	add_child(dialog)
	dialog.popup_centered(size.min(Vector2i(get_viewport().get_visible_rect().size) - MARGIN))
	asked.emit()
	var id := dialog.get_instance_id()
	var answer: Array = [0]
	while answer[0] != id:
		answer = await answered
	return answer[1]


## Returns no path if it is cancelled.
func ask_files(title: String, mode: FileDialog.FileMode, filters: PackedStringArray, file := "") -> PackedStringArray:
	var dialog := FileDialog.new()
	dialog.file_mode = mode
	dialog.title = title
	dialog.access = FileDialog.ACCESS_FILESYSTEM
	for filter in filters:
		dialog.add_filter(filter.get_slice(";", 0), tr(filter.get_slice(";", 1)))
	dialog.use_native_dialog = true
	dialog.display_mode = FileDialog.DISPLAY_LIST
	for extra: StringName in [&"favorites_enabled", &"recent_list_enabled", &"layout_toggle_enabled"]:
		dialog.set(extra, false)
	var folders := [settings.text("last_folder"), settings.library_folder(), OS.get_system_dir(OS.SYSTEM_DIR_DOWNLOADS)]
	for folder: String in (
		folders.filter(func(own: String) -> bool: return own and DirAccess.dir_exists_absolute(own)).slice(0, 1)
	):
		dialog.current_dir = folder
	dialog.current_file = file

	var paths := []
	var choose := func(chosen: Variant) -> void:
		var files: PackedStringArray = [chosen] if chosen is String else chosen
		paths.append_array(files)
		close.call_deferred(dialog, true)
	for chosen: Signal in [dialog.file_selected, dialog.files_selected, dialog.dir_selected]:
		chosen.connect(choose)
	if await ask(dialog, Vector2i(760, 500)):
		settings.store("last_folder", str(paths[0]).get_base_dir())
	return PackedStringArray(paths)


## Returns null if it is cancelled.
func ask_text(question: String, is_secret := false) -> Variant:
	var dialog := ConfirmationDialog.new()
	var line := LineEdit.new()
	line.secret = is_secret
	line.ready.connect(line.grab_focus, CONNECT_DEFERRED)
	dialog.title = question
	var rows := VBoxContainer.new()
	rows.add_child(line)
	if not has_keyboard:
		rows.add_child(_keys_for(line))
	dialog.add_child(rows)
	dialog.register_text_enter(line)
	if await ask(dialog, Vector2i(WIDTH, 0)):
		return line.text
	return null


func confirm(question: String, agreement: String) -> bool:
	var dialog := ConfirmationDialog.new()
	dialog.ok_button_text = agreement
	return await _ask_about(dialog, question)


func tell(message: String) -> void:
	await _ask_about(AcceptDialog.new(), message)


func close(dialog: AcceptDialog, is_confirmed: bool) -> void:
	if dialog == current:
		current = null
		dialog.hide()
		dialog.queue_free()
		answered.emit(dialog.get_instance_id(), is_confirmed)


## A long text scrolls, so that the buttons stay on the screen.
func _ask_about(dialog: AcceptDialog, message: String) -> bool:
	var text := RichTextLabel.new()
	text.name = "Text"
	text.text = message
	text.selection_enabled = true
	text.focus_mode = Control.FOCUS_CLICK
	dialog.title = "Odori"
	dialog.add_child(text)
	var needed := THEME.default_font.get_multiline_string_size(
		tr(message),
		HORIZONTAL_ALIGNMENT_LEFT,
		WIDTH - 50,
		THEME.default_font_size,
		-1,
		TextServer.BREAK_MANDATORY | TextServer.BREAK_WORD_BOUND | TextServer.BREAK_ADAPTIVE
	)
	return await ask(dialog, Vector2i(WIDTH, int(needed.y) + 90))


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
		button.custom_minimum_size = Vector2(34, 32)
		if key in KEYS:
			var type := func() -> void: line.insert_text_at_caret(key.to_upper() if shift.button_pressed else key)
			button.pressed.connect(type)
		grid.add_child(button)
	return grid
