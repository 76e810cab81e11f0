extends Node
## The menus' commands and their keys. The keys work with the menus hidden too.

const Catalog := preload("res://demo/library/catalog.gd")
const Drop := preload("res://demo/show/drop.gd")
const Viewer := preload("res://demo/viewer.gd")
const SCENES: PackedStringArray = ["*.json,*.zip;Scenes and packs"]
const PART_KINDS: PackedStringArray = ["Avatars", "Motions", "Music", "Stages"]
const SEEK_SECONDS := 5.0
const REPEATING_KEYS: Array[Key] = [KEY_LEFT, KEY_RIGHT, KEY_COMMA, KEY_PERIOD, KEY_Z]

var menus: Dictionary[String, MenuButton] = {}

var _viewer: Viewer
var _actions: Array[Callable] = []
var _by_key: Dictionary[int, Callable] = {}
var _control: int = KEY_MASK_META if OS.has_feature("macos") else KEY_MASK_CTRL


func _init(viewer: Viewer) -> void:
	_viewer = viewer
	for title: String in ["File", "Edit", "View", "Play"]:
		var menu := MenuButton.new()
		menu.name = title
		menu.text = title
		menu.flat = false
		menu.switch_on_hover = true
		menu.set_disable_shortcuts(true)
		menu.get_popup().id_pressed.connect(func(id: int) -> void: _actions[id].call())
		menus[title] = menu
	_add_file_commands()
	_add_edit_commands()
	_add_play_commands()
	add("View", "Switch between the show's camera and the free one", KEY_C, viewer.view.toggle_camera)
	add("View", "Frame the dancers", KEY_F, viewer.view.frame_dancers)


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	var is_due := key.pressed and (not key.echo or key.keycode in REPEATING_KEYS)
	if is_due and key.get_keycode_with_modifiers() in _by_key and not _viewer.recorder.is_busy:
		get_viewport().set_input_as_handled()
		_by_key[key.get_keycode_with_modifiers()].call()


func add(menu: String, text: String, key: int, action: Callable) -> void:
	menus[menu].get_popup().add_item(text, _actions.size(), key as Key)
	_actions.append(action)
	if key != KEY_NONE:
		_by_key[key] = action


func add_with_control(menu: String, text: String, key: int, action: Callable) -> void:
	add(menu, text, _control | key, action)


func _add_file_commands() -> void:
	add_with_control("File", "New", KEY_N, _viewer.clear)
	add_with_control("File", "Open a scene or zip…", KEY_O, _open.bind(FileDialog.FILE_MODE_OPEN_FILE))
	add_with_control("File", "Open a folder…", KEY_MASK_SHIFT | KEY_O, _open.bind(FileDialog.FILE_MODE_OPEN_DIR))
	add_with_control("File", "Open a link…", KEY_U, _open_link)
	add_with_control("File", "Add files…", KEY_I, _add_files)
	add_with_control("File", "Stack a layer…", KEY_L, _stack_layer)
	add("File", "Reload the files", KEY_F5, _reload)
	menus.File.get_popup().add_separator()
	add_with_control("File", "Save", KEY_S, _if_editable.bind(_viewer.saver.save))
	add_with_control("File", "Save as…", KEY_MASK_SHIFT | KEY_S, _if_editable.bind(_viewer.saver.save_as))
	menus.File.get_popup().add_separator()


func _add_edit_commands() -> void:
	var document := _viewer.document
	add_with_control("Edit", "Undo", KEY_Z, _if_editable.bind(document.undo))
	add_with_control("Edit", "Redo", KEY_MASK_SHIFT | KEY_Z, _if_editable.bind(document.redo))
	_by_key[_control | KEY_Y] = _if_editable.bind(document.redo)
	menus.Edit.get_popup().add_separator()
	add_with_control("Edit", "Copy the selected", KEY_D, _if_editable.bind(document.copy_selected))
	add("Edit", "Remove the selected", KEY_DELETE, _if_editable.bind(document.remove_selected))
	add("Edit", "Select nothing", KEY_ESCAPE, func() -> void: document.selection = [])


func _add_play_commands() -> void:
	var transport := _viewer.transport
	add("Play", "Play or pause", KEY_SPACE, transport.toggle)
	add("Play", "To the start", KEY_HOME, transport.rewind)
	add("Play", "Back 5 s", KEY_LEFT, transport.skip.bind(-SEEK_SECONDS))
	add("Play", "Forward 5 s", KEY_RIGHT, transport.skip.bind(SEEK_SECONDS))
	add("Play", "One frame back", KEY_COMMA, transport.step.bind(-1))
	add("Play", "One frame forward", KEY_PERIOD, transport.step.bind(1))
	menus.Play.get_popup().add_separator()
	add("Play", "Loop", KEY_L, transport.toggle_loop)
	add("Play", "Start the section here", KEY_A, transport.start_section)
	add("Play", "End the section here", KEY_B, transport.end_section)
	add("Play", "Clear the section", KEY_X, transport.clear_section)
	add("Play", "Next in the playlist", KEY_N, _viewer.playlists.play_next)


func _if_editable(action: Callable) -> void:
	if _viewer.may_edit():
		action.call()


func _open(mode: FileDialog.FileMode) -> void:
	var drop := Drop.new(await _viewer.dialogs.ask_files("Open", mode, SCENES))
	drop.opens = true
	_viewer.take_drop(drop)


func _open_link() -> void:
	var link: Variant = await _viewer.dialogs.ask_text("A link to a scene or a file")
	if link and str(link).strip_edges():
		_viewer.take([str(link).strip_edges()])


func _add_files() -> void:
	var filter := Catalog.filter(PART_KINDS, "Avatars, motions, music and stages")
	_viewer.take(await _viewer.dialogs.ask_files("Add files", FileDialog.FILE_MODE_OPEN_FILES, [filter]))


func _stack_layer() -> void:
	var paths := await _viewer.dialogs.ask_files("Stack a layer", FileDialog.FILE_MODE_OPEN_FILE, SCENES)
	if paths and _viewer.may_edit():
		_viewer.opener.stack(paths[0])


## A scene that has not been edited here is read again too, for those who write one by hand.
func _reload() -> void:
	var time := _viewer.dance.time
	if _viewer.dance.layers and not _viewer.together.is_guest():
		var drop := Drop.new(_viewer.dance.layers)
		drop.questions = Drop.Questions.NEEDED
		await _viewer.opener.take_first(drop, [])
		await _viewer.wait_for_loads()
	else:
		_viewer.dance.load_scene()
	_viewer.dance.seek(time)
