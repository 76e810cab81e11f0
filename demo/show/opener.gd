extends Node
## Takes files into the show. They are loaded first, so that what fails changes nothing.

signal busy_changed
## A new show or a new camera motion has come.
signal camera_arrived
signal noticed(message: String)
signal failed(message: String)

const Cast := preload("res://demo/show/cast.gd")
const Document := preload("res://demo/show/document.gd")
const Drop := preload("res://demo/show/drop.gd")
const Keys := preload("res://demo/show/keys.gd")
const Part := preload("res://demo/show/part.gd")
const Parts := preload("res://demo/show/parts.gd")
const Reader := preload("res://demo/show/reader.gd")
const Settings := preload("res://demo/settings.gd")
const Sorter := preload("res://demo/show/sorter.gd")

@export var document: Document
@export var reader: Reader
@export var sorter: Sorter
@export var settings: Settings

## Drops are taken one at a time, in the order of their tickets.
var _tickets := 0
var _served := 0
var _cancelled_up_to := 0


func is_busy() -> bool:
	return _served < _tickets


## Returns whether the show has changed. Of several whole scenes, the first is opened.
func take(drop: Drop) -> bool:
	var ticket := await _wait_for_turn()
	if ticket > _cancelled_up_to:
		await sorter.sort(drop)
	drop.left_over = drop.scene_paths.slice(1)
	drop.scenes = drop.scenes.slice(0, 1)
	return await _finish(drop, ticket)


## Takes the command line's files. Later scenes are stacked on the first, and with none the files go into the
## layers of `usual`.
func take_first(drop: Drop, usual: Array) -> bool:
	var ticket := await _wait_for_turn()
	drop.opens = true
	await sorter.sort(drop)
	var is_whole := drop.has_kind("avatars") and drop.has_kind("dances")
	if drop.scenes.is_empty() and (drop.parts or drop.paths.is_empty()):
		drop.scenes = [{}] if is_whole else usual.duplicate()
	return await _finish(drop, ticket)


## Lays a layer over the show, even if it is a whole scene.
func stack(path: String) -> bool:
	var ticket := await _wait_for_turn()
	var drop := Drop.new([path])
	await sorter.sort(drop)
	drop.overrides = drop.scenes + drop.overrides
	drop.scenes = []
	return await _finish(drop, ticket)


## Loads a playlist's entry without showing it. A dance with no music of its own does not take the present song.
func prepare(path: String) -> Drop:
	var drop := Drop.new([path])
	drop.questions = Drop.Questions.NONE
	await sorter.sort(drop)
	await _make_show(drop, true)
	return drop


## Shows what `prepare` has loaded, from its start.
func start(drop: Drop) -> bool:
	await _wait_for_turn()
	if drop.base != document.definition:
		await _make_show(drop, true)
	if drop.definition:
		_open(drop)
	_end_turn()
	return not drop.definition.is_empty()


func cancel() -> void:
	_cancelled_up_to = _tickets
	reader.cache.cancel_reads()


func _wait_for_turn() -> int:
	_tickets += 1
	var ticket := _tickets
	busy_changed.emit()
	while _served < ticket - 1:
		await busy_changed
	return ticket


func _end_turn() -> void:
	_served += 1
	busy_changed.emit()


func _finish(drop: Drop, ticket: int) -> bool:
	while drop.base != document.definition and not drop.is_cancelled and ticket > _cancelled_up_to:
		await _make_show(drop, false)
	var has_changed := not drop.definition.is_empty() and not drop.is_cancelled and ticket > _cancelled_up_to
	if has_changed:
		_show(drop)
		settings.add_recent(drop.left_over + drop.used)
	if drop.errors and not drop.is_cancelled:
		var outcome := tr("Some files could not be used.") if has_changed else tr("Nothing was changed.")
		failed.emit("%s\n\n%s" % [outcome, "\n".join(drop.errors)])
	if has_changed and drop.left_over:
		var names := Array(drop.left_over).map(Part.name_of)
		noticed.emit(tr("Not used, but kept under Recent in the library: %s") % ", ".join(names))
	_end_turn()
	return has_changed


## Works out the show and loads its files. A part that fails is left out, and a layer that fails ends it.
func _make_show(drop: Drop, is_next_dance: bool) -> void:
	drop.base = document.definition
	drop.definition = {}
	var scene := {} if drop.scenes else document.draft()
	if is_next_dance and drop.has_kind("dances"):
		Keys.put_all(scene, [], {"Audio": null, "AudioInformation": null})
	if drop.scenes or drop.overrides:
		scene = await _read_layers(drop, scene)
	while scene and (drop.scenes or drop.overrides or drop.parts):
		var added := Parts.new(scene, drop)
		var found := await reader.read([added.definition], true)
		var usable := drop.parts.filter(func(part: Part) -> bool: return part.path not in found.failed)
		drop.is_cancelled = found.error == ERR_SKIP
		if drop.is_cancelled:
			return
		if usable.size() == drop.parts.size():
			drop.definition = found.definition
			drop.left_over.append_array(
				Array(added.left_over).filter(func(own: String) -> bool: return own not in drop.left_over)
			)
			_catch_up(drop, is_next_dance)
			return
		drop.parts = usable
		drop.errors.append_array(Reader.errors(found))


## The user may have edited the show while the files loaded, and may still be dragging. Layers must be read again then.
func _catch_up(drop: Drop, is_next_dance: bool) -> void:
	if drop.base != document.definition and not drop.overrides and not is_next_dance:
		drop.base = document.definition
		drop.definition = drop.definition if drop.scenes else Parts.new(document.definition, drop).definition


## The scene with the drop's layers over it. It is empty if they fail.
func _read_layers(drop: Drop, scene: Dictionary) -> Dictionary:
	var layers := drop.scenes + drop.overrides
	var found := await reader.read(([scene] if scene else []) + layers, true)
	var stacked: Dictionary = found.definition
	var failed_paths: PackedStringArray = found.failed
	var is_lost := func(member: Array) -> bool: return Cast.file_of(stacked, member) in failed_paths
	var is_new := func(path: String) -> bool: return path == "" or path not in Keys.texts(scene)
	var dancers := Cast.dancers(stacked)
	# A whole scene is worth opening if anybody in it can dance.
	var has_failed := dancers.all(is_lost) and failed_paths if drop.scenes else Array(failed_paths).any(is_new)
	if found.error != OK or has_failed:
		drop.is_cancelled = found.error == ERR_SKIP
		drop.errors.append_array(Reader.errors(found))
		return {}
	var are_all_paths := layers.all(func(layer: Variant) -> bool: return layer is String)
	drop.layers = layers if drop.scenes and are_all_paths and drop.parts.is_empty() else []
	if not drop.scenes and Cast.backgrounds(stacked).any(Cast.is_stage) != Cast.backgrounds(scene).any(Cast.is_stage):
		Cast.suit_floor(stacked)
	return document.completed(stacked)


func _show(drop: Drop) -> void:
	document.dance.zip_password = reader.cache.zip_password
	if drop.scenes:
		_open(drop)
		return
	var was_empty := document.dance.get_length() == 0
	var camera := ["Camera", "AnimationFilePath"]
	var has_new_camera := Keys.text(drop.definition, camera) not in ["", Keys.text(document.definition, camera)]
	if drop.definition != document.definition:
		document.change(drop.definition)
	elif drop.parts:
		# A file may have changed on disk.
		document.show_again()
	else:
		noticed.emit(tr("%s changes nothing in this show.") % Part.name_of(drop.paths[0]))
	if has_new_camera or drop.has_kind("cameras"):
		camera_arrived.emit()
	if was_empty:
		document.play_when_shown()


func _open(drop: Drop) -> void:
	document.open(drop.definition, drop.title if drop.title or drop.scenes else Part.name_of(drop.used[0]), drop.layers)
	if drop.scenes.size() + drop.overrides.size() + drop.parts.size() == 1:
		document.source.file = drop.own_file
	camera_arrived.emit()
