extends Node
## Keeps named lists of dances, and plays one through. The next dance loads while one plays.

signal changed
signal noticed(message: String)
signal prepared

const Drop := preload("res://demo/show/drop.gd")
const Opener := preload("res://demo/show/opener.gd")
const Part := preload("res://demo/show/part.gd")
const Settings := preload("res://demo/settings.gd")
const Transport := preload("res://demo/show/transport.gd")
## How long an entry with no length, such as a pose, is shown.
const STILL_SECONDS := 5.0

@export var opener: Opener
@export var settings: Settings
@export var transport: Transport

## The list that is shown and edited.
var current := "":
	set(value):
		stop()
		current = value
		changed.emit()
## The entry that is playing, or -1.
var position := -1

## Each entry that is loading has null, and then its drop.
var _ahead: Dictionary[String, Drop] = {}
## Goes up with each jump, so that an earlier one that is still waiting gives way.
var _jumps := 0


func _ready() -> void:
	current = names()[0] if names() else ""
	transport.dance.finished.connect(_on_finished)


func names() -> PackedStringArray:
	return PackedStringArray(_lists().keys())


func entries() -> PackedStringArray:
	var stored: Variant = _lists().get(current)
	return type_convert(stored, TYPE_PACKED_STRING_ARRAY) if stored is Array else PackedStringArray()


func create(list_name: String) -> void:
	current = list_name
	_store(entries())


func delete() -> void:
	var lists := _lists()
	lists.erase(current)
	settings.store("playlists", lists)
	current = names()[0] if names() else ""


func append(path: String) -> void:
	if not current:
		current = tr("My playlist")
	_store(entries() + PackedStringArray([path]))


func remove(index: int) -> void:
	var list := entries()
	list.remove_at(index)
	if index == position:
		stop()
	position -= int(index < position)
	_store(list)


func swap(index: int, other: int) -> void:
	var list := entries()
	if mini(index, other) >= 0 and maxi(index, other) < list.size():
		list[index] = entries()[other]
		list[other] = entries()[index]
		position = other if position == index else (index if position == other else position)
		_store(list)


## Plays an entry, or the first after it that can be played.
func play(index: int) -> void:
	_jumps += 1
	var jump := _jumps
	for tried in entries().size():
		var at := posmod(index + tried, entries().size())
		var path := entries()[at]
		_load_ahead(path)
		while jump == _jumps and _ahead[path] == null:
			await prepared
		if jump != _jumps:
			return
		var drop := _ahead[path]
		_ahead.erase(path)
		if drop.is_cancelled:
			break
		if await opener.start(drop):
			position = at
			transport.must_end = true
			_store(entries())
			return
		noticed.emit("%s %s" % [tr("%s was skipped.") % Part.name_of(path), " ".join(drop.errors)])
	stop()


func play_next() -> void:
	if position >= 0:
		play(position + 1)


func stop() -> void:
	_jumps += 1
	_ahead.clear()
	if position >= 0:
		position = -1
		transport.must_end = false
		changed.emit()


func is_next_ready() -> bool:
	return position >= 0 and _ahead.get(entries()[(position + 1) % entries().size()]) != null


func _load_ahead(path: String) -> void:
	if path not in _ahead:
		_ahead[path] = null
		var drop := await opener.prepare(path)
		if path in _ahead:
			_ahead[path] = drop
		prepared.emit()


func _lists() -> Dictionary:
	var lists: Dictionary = settings.value("playlists")
	return lists.duplicate()


func _store(list: PackedStringArray) -> void:
	settings.store("playlists", _lists().merged({current: Array(list)}, true))
	if position >= 0:
		_load_ahead(list[(position + 1) % list.size()])
	changed.emit()


func _on_finished() -> void:
	if position < 0 or transport.dance.clock_mode == VmdPlayer.CLOCK_MANUAL:
		return
	if transport.dance.get_length() == 0:
		get_tree().create_timer(STILL_SECONDS).timeout.connect(_go_on.bind(_jumps))
	else:
		_go_on(_jumps)


func _go_on(jump: int) -> void:
	if jump != _jumps:
		return
	if position + 1 < entries().size() or settings.flag("loop"):
		play(position + 1)
	else:
		stop()
