extends Node
## The show that is being arranged, as a definition in the scene format, with its history. Each change goes to the
## DanceScene in place.

signal changed
signal opened
## An undo or a redo has brought back another show.
signal went_back
signal selection_changed

const Cast := preload("res://demo/show/cast.gd")
const Keys := preload("res://demo/show/keys.gd")
const Looks := preload("res://demo/show/looks.gd")
const Source := preload("res://demo/show/source.gd")
const MAX_UNDO := 200

@export var dance: DanceScene

## It is replaced on each change and never edited, so a copy from `draft()` can be compared with it.
var definition := {}
## The selected member of the cast, or an empty path.
var selection := []:
	set(value):
		if value != selection:
			selection = value
			selection_changed.emit()
var source := Source.new()
## The look that the user last made, for shows that have none.
var usual_look := {}

var _undo: Array[Dictionary] = []
var _redo: Array[Dictionary] = []
## What the last change was part of, such as a drag. Further changes of the same gesture are one step of undo.
var _gesture := ""
var _pending_loads := 0
var _starts_over := false


func _ready() -> void:
	dance.load_started.connect(func() -> void: _pending_loads += 1)
	dance.load_finished.connect(_on_loaded)


func _input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		end_gesture()


## Whether the scene has yet to show the last change.
func is_loading() -> bool:
	return _pending_loads > 0


func is_edited() -> bool:
	return source.is_edited(definition)


## Earlier shows count too, since undo can still bring them back.
func has_unsaved_work() -> bool:
	var last_states := {}
	for state: Dictionary in _undo + [_state()]:
		last_states[state.source] = state.definition
	for own: Source in last_states:
		var last: Dictionary = last_states[own]
		if own.is_edited(last):
			return true
	return false


func mark_saved(path: String, saved: Dictionary) -> void:
	source.title = path.get_file()
	source.file = path if path.get_extension().to_lower() == "json" else ""
	source.saved = saved
	changed.emit()


func draft() -> Dictionary:
	return definition.duplicate(true)


## Adds what the viewer gives every show.
func completed(scene: Dictionary) -> Dictionary:
	var whole := scene.duplicate(true)
	var look: Dictionary = whole.get("Look", usual_look)
	whole.Look = look.merged(Looks.DEFAULT)
	if not look.has("Floor"):
		Cast.suit_floor(whole)
	whole.Camera = Keys.block(whole, ["Camera"]).merged({"Automatic": true, "Fit": true})
	return whole


## Shows another show from its start. Until it is edited the scene keeps its `layers`, which are less to send to guests.
func open(scene: Dictionary, new_title := "", layers := PackedStringArray()) -> void:
	_remember("")
	definition = completed(scene)
	source = Source.new()
	source.title = new_title
	source.saved = definition
	selection = []
	var camera := {"Automatic": definition.Camera.Automatic, "Fit": definition.Camera.Fit}
	var look := Keys.block(definition, ["Look"]).duplicate()
	look.erase("Options")
	dance.layers = layers
	dance.inline_layer = {"Look": look, "Camera": camera} if layers else definition
	play_when_shown()
	# A host waits for its guests on a load, and not on an update.
	if multiplayer.get_peers():
		dance.load_scene()
	else:
		dance.update_scene()
	opened.emit()
	changed.emit()


## Plays from the start, once the scene shows the last change.
func play_when_shown() -> void:
	_starts_over = true


func change(next: Dictionary, gesture := "") -> void:
	if next != definition:
		_remember(gesture)
		var look := Looks.checked(Keys.block(next, ["Look"]))
		if look != Looks.checked(Keys.block(definition, ["Look"])):
			usual_look = look
		definition = next
		show_again()


## Changes the show by a function that edits a draft of it.
func edit(editor: Callable, gesture := "") -> void:
	var next := draft()
	editor.call(next)
	change(next, gesture)


func put(path: Array, value: Variant) -> void:
	edit(Keys.put.bind(path, value), str(path))


func copy_selected() -> void:
	if selection:
		var next := draft()
		var copy := Cast.copy(next, selection)
		change(next)
		selection = copy


func remove_selected() -> void:
	if selection:
		edit(Cast.remove.bind(selection))


func end_gesture() -> void:
	_gesture = ""


func can_undo() -> bool:
	return not _undo.is_empty()


func can_redo() -> bool:
	return not _redo.is_empty()


func undo() -> void:
	_step(_undo, _redo)


func redo() -> void:
	_step(_redo, _undo)


func forget_history() -> void:
	_undo.clear()
	_redo.clear()


func show_again() -> void:
	dance.layers = []
	dance.inline_layer = definition
	dance.update_scene()
	if selection not in Cast.members(definition):
		selection = []
	changed.emit()


## The node that places a member, or null until it is loaded.
func node_of(member: Array) -> Node3D:
	if member.is_empty():
		return null
	var key: String = member[1]
	if Cast.is_held(member):
		var dancer := dance.get_dancer(key)
		return dancer.find_child(str(member[3]).validate_node_name(), true, false) if dancer else null
	return dance.get_dancer(key) if Cast.is_dancer(member) else dance.get_background(key)


func _state() -> Dictionary:
	return {"definition": definition, "selection": selection, "source": source}


func _remember(gesture: String) -> void:
	if definition and (gesture == "" or gesture != _gesture):
		_undo = _undo.slice(1 - MAX_UNDO)
		_undo.append(_state())
	_gesture = gesture
	_redo.clear()


func _step(from: Array[Dictionary], to: Array[Dictionary]) -> void:
	if from.is_empty():
		return
	to.append(_state())
	var state: Dictionary = from.pop_back()
	var is_other_show: bool = state.source != source
	for property: String in state:
		set(property, state[property])
	if is_other_show:
		went_back.emit()
	end_gesture()
	show_again()


func _on_loaded(error: int) -> void:
	_pending_loads -= 1
	for dancer in dance.get_dancer_names():
		dance.get_player(dancer).auto_blink = true
	if _starts_over and _pending_loads == 0 and error != ERR_SKIP:
		_starts_over = false
		dance.seek(0)
		dance.play()
