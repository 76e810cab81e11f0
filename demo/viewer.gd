extends Node3D
## The viewer: opens, changes and saves scenes. It uses only Odori's public API.

signal saved(message: String)

const Arrangement := preload("res://demo/arrangement.gd")
const Dialogs := preload("res://demo/dialogs.gd")
const Library := preload("res://demo/library.gd")
const Links := preload("res://demo/links.gd")
const OrbitCamera := preload("res://demo/orbit_camera.gd")
const Studio := preload("res://demo/studio.gd")
const Together := preload("res://demo/together.gd")
const SAMPLE := "res://demo/sample/scene.json"

## What to open at the start. If empty, the command line's arguments, or else the sample.
@export var start_with := PackedStringArray()

var uses_dance_camera := false:
	set(value):
		uses_dance_camera = value
		var camera := dance.get_camera() if value and dance.get_camera() else _orbit
		if not headset:
			camera.make_current()
## Whom a dropped avatar or motion is for. If empty, every dancer.
var chosen_dancer := ""
## The viewer's part in XR, or null on the desktop.
var headset: Node3D

var _arrangement := Arrangement.new()
var _waiting_parts := PackedStringArray()
var _is_loading := false

@onready var dance: DanceScene = $Dance
@onready var dialogs: Dialogs = $Dialogs
@onready var together: Together = $Together
@onready var _head: Node3D = $Head
@onready var _orbit: OrbitCamera = $OrbitCamera


func _ready() -> void:
	($Studio as Studio).dance = dance
	dance.model_cache = ModelCache.new()
	dance.parent_path = Library.default_folder()
	dance.load_started.connect(func() -> void: _is_loading = true)
	dance.load_finished.connect(_on_loaded)
	dance.save_finished.connect(_on_saved)
	get_window().files_dropped.connect(take)
	($Links as Links).received.connect(offer_link)
	together.failed.connect(dialogs.tell)
	together.sync.visitor_appeared.connect(_on_visitor_appeared)
	var open_xr := XRServer.find_interface("OpenXR")
	if open_xr and open_xr.is_initialized():
		get_viewport().use_xr = true
		enter_xr(open_xr)
	var paths := start_with if not start_with.is_empty() else _read_command_line()
	if OS.has_feature("movie"):
		uses_dance_camera = true
		dance.loop = false
		dance.finished.connect(get_tree().quit)
	_arrangement.open(SAMPLE)
	take(paths)


func _process(_delta: float) -> void:
	# Every frame goes into a movie, so the wait for the files should take few.
	if _is_loading and OS.has_feature("movie"):
		OS.delay_msec(250)
	# At a desk the visitor stands where the camera is, whatever its height.
	var eyes := get_viewport().get_camera_3d() if headset else _orbit
	_head.global_transform = eyes.global_transform
	_head.position.y = _head.position.y if headset else together.sync.eye_height
	together.sync.head = _head if together.is_active() and DisplayServer.get_name() != "headless" else null


func wear(avatar: String) -> void:
	together.sync.avatar = avatar


func enter_xr(interface: XRInterface) -> void:
	$Controls.free()
	# The headset paces the frames.
	DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
	headset = (load("res://demo/xr/headset.tscn") as PackedScene).instantiate()
	headset.set(&"interface", interface)
	add_child(headset)


## Nothing is downloaded before the user agrees.
func offer_link(link: String) -> void:
	var address := Links.address_of(link)
	if address:
		var question := "Open a dance from %s?\n\n%s" % [Links.host_of(address), address.get_slice("?", 0).left(200)]
		dialogs.confirm(question, "Open", take.bind([address]))
	else:
		dialogs.tell("This link does not name a dance on the web. It should be odori://open?url=https://…")


## Opens the first scene among the paths, stacks the others on it, and swaps in single files.
func take(paths: PackedStringArray) -> void:
	if together.is_guest():
		dialogs.tell("The host picks the scene. Leave to open your own.")
		return
	var has_opened := false
	for path in paths:
		if Links.is_link(path):
			offer_link(path)
		elif Arrangement.is_part(path):
			_waiting_parts.append(path)
		elif has_opened:
			_arrangement.layers.append(path)
		elif await _needs_avatar(path):
			_arrangement.stack(path)
			has_opened = true
		else:
			_arrangement.open(path)
			has_opened = true
	# A swap needs to know the scene that it changes.
	if not (has_opened or _is_loading or dance.get_definition().is_empty()):
		await _swap_waiting_parts()
	_arrangement.apply_to(dance)


func add_layer(path: String) -> void:
	_arrangement.layers.append(path)
	_arrangement.apply_to(dance)


func remove_last_layer() -> void:
	_arrangement.layers = _arrangement.layers.slice(0, -1)
	_arrangement.apply_to(dance)


func cancel() -> void:
	_waiting_parts.clear()
	dance.unload()


func frame_dancers() -> void:
	_orbit.frame_dancers(dance)


## Asks first if an avatar's licence does not allow sharing it.
func save(path: String, password: String) -> void:
	var barred := PackedStringArray()
	for credit in dance.get_credits():
		var licence: Dictionary = credit.license
		var line := "{caption} ({author})".format(credit)
		if not licence.is_empty() and licence.allows_redistribution != true and line not in barred:
			barred.append(line)
	if barred.is_empty():
		dance.save_scene(path, password)
	else:
		var question := (
			"The licence of these avatars forbids redistribution, or does not say:\n\n%s" % "\n".join(barred)
		)
		dialogs.confirm(question, "Save for my own use", dance.save_scene.bind(path, password))


## Takes --host, --host=PORT and --join=ADDRESS, and returns the paths.
func _read_command_line() -> PackedStringArray:
	var paths := PackedStringArray()
	for argument in OS.get_cmdline_user_args():
		var value := argument.get_slice("=", 1)
		if argument.begins_with("--host=") and value.to_int() not in range(1, 65536):
			dialogs.tell('"%s" is not a port.' % value)
		elif argument.get_slice("=", 0) == "--host":
			together.host(value.to_int() if "=" in argument else Together.PORT)
		elif argument.begins_with("--join="):
			together.join.call_deferred(value)
		else:
			var is_relative := argument.is_relative_path() and not Links.is_link(argument)
			paths.append(OS.get_environment("PWD").path_join(argument) if is_relative else argument)
	return paths


func _on_visitor_appeared(peer: int, player: VmdPlayer) -> void:
	player.auto_blink = true
	# A desktop's camera may well be inside its own visitor's chest.
	(player.get_parent() as Node3D).visible = headset != null or peer != multiplayer.get_unique_id()


func _swap_waiting_parts() -> void:
	var paths := _waiting_parts
	_waiting_parts = []
	var by_kind := {}
	for path in paths:
		var contents := await Arrangement.contents_of(path, dance.model_cache)
		var alike: Array = by_kind.get_or_add(Arrangement.kind_of(contents), [])
		alike.append(path)
		for problem: Dictionary in contents.problems:
			dialogs.tell("{path}: {message}".format(problem))
	# A new dance drops the old one's face motions, so it goes in before its own.
	for kind in Arrangement.KINDS:
		for path: String in by_kind.get(kind, []):
			_arrangement.swap(path, kind, chosen_dancer, dance.get_definition())


## Whether a path is a local zip or folder of motions, which the present dancers can play.
func _needs_avatar(path: String) -> bool:
	if path.begins_with("http") or Arrangement.extension_of(path) == "json":
		return false
	var contents := await Arrangement.contents_of(path, dance.model_cache)
	return contents.needs_avatar


func _on_loaded(error: int) -> void:
	_is_loading = false
	if error == ERR_SKIP:
		return
	if "zip_password" in str(dance.get_problems()) and not OS.has_feature("movie"):
		dialogs.ask_text("This zip needs a password", true, _reopen_with)
	elif error != OK and OS.has_feature("movie"):
		get_tree().quit(1)
	elif not _waiting_parts.is_empty():
		await _swap_waiting_parts()
		_arrangement.apply_to(dance)
	($Studio as Studio).suit_dancers()
	frame_dancers()
	uses_dance_camera = uses_dance_camera
	for dancer in dance.get_dancer_names():
		dance.get_player(dancer).auto_blink = true


func _reopen_with(password: String) -> void:
	dance.zip_password = password
	dance.load_scene()


func _on_saved(error: int, problems: Array[Dictionary]) -> void:
	var lines := PackedStringArray(["Saved." if error == OK else "Not saved."])
	for problem in problems:
		lines.append("{path}: {message}".format(problem))
	saved.emit("\n".join(lines))
