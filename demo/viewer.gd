extends Node3D
## The viewer, which joins its parts up and gives them a window or a headset. It uses only Odori's public API.

## Something to tell the user in passing.
signal noticed(message: String)

const CommandLine := preload("res://demo/command_line.gd")
const Dialogs := preload("res://demo/ui/dialogs.gd")
const Document := preload("res://demo/show/document.gd")
const Drop := preload("res://demo/show/drop.gd")
const Film := preload("res://demo/film/film.gd")
const Links := preload("res://demo/links.gd")
const Looks := preload("res://demo/show/looks.gd")
const Opener := preload("res://demo/show/opener.gd")
const Playlists := preload("res://demo/library/playlists.gd")
const Reader := preload("res://demo/show/reader.gd")
const Recorder := preload("res://demo/film/recorder.gd")
const Saver := preload("res://demo/show/saver.gd")
const Settings := preload("res://demo/settings.gd")
const Thumbnails := preload("res://demo/library/thumbnails.gd")
const Together := preload("res://demo/together.gd")
const Transport := preload("res://demo/show/transport.gd")
const View := preload("res://demo/view.gd")
const SAMPLE := "res://demo/sample/scene.json"
## The sample's stage has a night sky with no roof.
const SAMPLE_SKY := {"Look": {"SkyColor": "#17153f", "HorizonColor": "#17153f"}}

## What to open at the start. If empty, the command line's arguments, or else the sample.
@export var start_with := PackedStringArray()

## The viewer's part on the desktop or in XR. The other is null.
var window: Control
var headset: Node3D

var _was_guest := false

@onready var dance: DanceScene = $Dance
@onready var settings: Settings = $Settings
@onready var document: Document = $Document
@onready var reader: Reader = $Reader
@onready var opener: Opener = $Opener
@onready var saver: Saver = $Saver
@onready var transport: Transport = $Transport
@onready var playlists: Playlists = $Playlists
@onready var thumbnails: Thumbnails = $Thumbnails
@onready var view: View = $View
@onready var recorder: Recorder = $Recorder
@onready var dialogs: Dialogs = $Dialogs
@onready var together: Together = $Together
@onready var _head: Node3D = $Head


func _ready() -> void:
	dance.model_cache = ModelCache.new()
	reader.cache = dance.model_cache
	_connect_parts()
	_apply_settings()
	var open_xr := XRServer.find_interface("OpenXR")
	if open_xr and open_xr.is_initialized():
		get_viewport().use_xr = true
		enter_xr(open_xr)
	else:
		_enter_window()
	await _start(CommandLine.new(PackedStringArray() if start_with else OS.get_cmdline_user_args()))


func _process(_delta: float) -> void:
	# At a desk the visitor stands where the camera is, whatever its height.
	var eyes := get_viewport().get_camera_3d() if headset else view.orbit
	_head.global_transform = eyes.global_transform
	_head.position.y = _head.position.y if headset else together.sync.eye_height
	var is_seen := together.is_active() and DisplayServer.get_name() != "headless" and XRServer.world_scale == 1
	together.sync.head = _head if is_seen else null


func _exit_tree() -> void:
	if not headset:
		get_viewport().disable_3d = false


## Whether files are still on their way into the scene.
func is_loading() -> bool:
	return opener.is_busy() or document.is_loading()


func wait_for_loads() -> void:
	while is_loading():
		await get_tree().process_frame


## Opens scenes, stacks overrides and puts other files into the show, for the selected member if there is one.
func take(paths: PackedStringArray) -> bool:
	var drop := Drop.new(paths)
	drop.target = document.selection
	return await take_drop(drop)


func take_drop(drop: Drop) -> bool:
	_offer_links(drop)
	drop.paths.sort()
	if drop.paths.is_empty() or not may_edit() or not await opener.take(drop):
		return false
	if drop.scenes or drop.has_kind("dances"):
		playlists.stop()
	return true


## Tells the user if the show cannot be changed now.
func may_edit() -> bool:
	if together.is_guest():
		noticed.emit(tr("The host picks the scene. Leave to open your own."))
	elif recorder.is_busy:
		noticed.emit(tr("The show cannot be changed while a video is made."))
	return not together.is_guest() and not recorder.is_busy


func clear() -> void:
	if may_edit():
		opener.cancel()
		playlists.stop()
		document.open({})
		view.is_free = false


## Nothing is downloaded before the user agrees.
func offer_link(link: String) -> void:
	var address := Links.address_of(link)
	if not address:
		dialogs.tell("This link does not name a dance on the web. It should be odori://open?url=https://…")
		return
	var question := tr("Open a dance from %s?") % Links.host_of(address)
	if await dialogs.confirm("%s\n\n%s" % [question, address.get_slice("?", 0).left(200)], "Open"):
		await take_drop(Drop.new([address]))


func enter_xr(interface: XRInterface) -> void:
	if window:
		window.free()
		dance.reparent(self)
	view.viewport.render_target_update_mode = SubViewport.UPDATE_DISABLED
	get_viewport().disable_3d = false
	# The headset paces the frames.
	DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
	headset = (load("res://demo/xr/headset.tscn") as PackedScene).instantiate()
	headset.set(&"interface", interface)
	add_child(headset)


## Gaze, level of detail and the automatic camera go by the scene's own viewport, so it moves into the picture's.
func _enter_window() -> void:
	get_viewport().disable_3d = true
	dance.reparent(view.viewport)
	window = (load("res://demo/ui/window.gd") as GDScript).new()
	add_child(window)


func _connect_parts() -> void:
	get_window().files_dropped.connect(take)
	($Links as Links).received.connect(offer_link)
	settings.changed.connect(_apply_settings)
	document.changed.connect(_on_changed)
	opener.failed.connect(_report)
	opener.noticed.connect(noticed.emit)
	opener.camera_arrived.connect(func() -> void: view.is_free = false)
	playlists.noticed.connect(noticed.emit)
	saver.finished.connect(_on_saved)
	together.failed.connect(_report)
	together.changed.connect(_on_session_changed)
	together.sync.visitor_appeared.connect(_on_visitor_appeared)
	document.opened.connect(transport.clear_section)
	document.went_back.connect(playlists.stop)
	dance.load_finished.connect(_on_loaded.unbind(1))


func _start(arguments: CommandLine) -> void:
	var drop := Drop.new(start_with.duplicate() if start_with else arguments.paths)
	var is_unattended := arguments.film.path or OS.has_feature("movie") or DisplayServer.get_name() == "headless"
	if settings.set_aside:
		var kept := ProjectSettings.globalize_path(settings.set_aside)
		_report(tr("The settings are not JSON in UTF-8, so the defaults are used. The old file is now %s.") % kept)
	if arguments.errors:
		_report("\n".join(arguments.errors))
	if arguments.host_port:
		together.host(arguments.host_port)
	drop.questions = Drop.Questions.NONE if is_unattended else Drop.Questions.NEEDED
	var last_look: Dictionary = settings.value("look")
	document.usual_look = Looks.checked(last_look)
	document.open({})
	if OS.has_feature("movie"):
		_play_for_movie_mode()
	_offer_links(drop)
	var has_opened := await opener.take_first(drop, [SAMPLE, SAMPLE_SKY]) and drop.errors.is_empty()
	document.forget_history()
	if arguments.join_address:
		together.join(arguments.join_address)
	if arguments.film.path:
		get_tree().quit(0 if has_opened and not arguments.errors and await _make_video(arguments.film) else 1)
	elif OS.has_feature("movie") and not has_opened:
		get_tree().quit(1)


## Takes the links out of a drop, and asks about them.
func _offer_links(drop: Drop) -> void:
	for link: String in Array(drop.paths).filter(Links.is_link):
		drop.paths.erase(link)
		offer_link(link)


func _make_video(film: Film) -> bool:
	await wait_for_loads()
	film.span = Vector2(0, dance.get_length())
	var error := await recorder.record(film)
	if error:
		_report(error)
	return error == ""


## Godot's own movie mode records every frame, so the wait for the files should take few.
func _play_for_movie_mode() -> void:
	transport.must_end = true
	await get_tree().process_frame
	while is_loading():
		OS.delay_msec(250)
		await get_tree().process_frame
	dance.finished.connect(get_tree().quit)


func _apply_settings() -> void:
	var language := settings.text("language")
	var locale := language if language else OS.get_locale()
	if TranslationServer.get_locale() != locale:
		TranslationServer.set_locale(locale)
	reader.folder = settings.library_folder()
	dance.parent_path = reader.folder
	dance.audio_offset = settings.number("audio_offset_ms") / 1000
	dance.audio_volume = settings.number("volume")
	var avatar := settings.text("avatar") if settings.text("avatar") else Together.DEFAULT_AVATAR
	if together.sync.avatar != avatar:
		together.sync.avatar = avatar


func _on_changed() -> void:
	settings.store("look", document.usual_look)


func _on_loaded() -> void:
	if together.is_guest() and "zip_password" in str(dance.get_problems()):
		var password: Variant = await dialogs.ask_text(tr("The password of %s") % "zip", true)
		if password != null:
			dance.zip_password = password
			dance.load_scene()


func _report(message: String) -> void:
	printerr(message)
	dialogs.tell(message)


func _on_saved(message: String, has_problems: bool) -> void:
	if has_problems:
		dialogs.tell(message)
	else:
		noticed.emit(message)


## A guest that leaves gets its own show back.
func _on_session_changed() -> void:
	if together.is_guest():
		playlists.stop()
		transport.clear_section()
	elif _was_guest:
		# The session ends on the next frame, and holds the host's layers until then.
		get_tree().create_timer(0.1).timeout.connect(_show_own_again)
	_was_guest = together.is_guest()


func _show_own_again() -> void:
	document.show_again()
	transport.clear_section()


func _on_visitor_appeared(peer: int, player: VmdPlayer) -> void:
	player.auto_blink = true
	# A desktop's camera may well be inside its own visitor's chest.
	(player.get_parent() as Node3D).visible = headset != null or peer != multiplayer.get_unique_id()
