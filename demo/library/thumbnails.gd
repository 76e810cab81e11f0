extends Node
## Renders small pictures of the library's files, one at a time, and keeps them on disk.

signal made(path: String)

const Cast := preload("res://demo/show/cast.gd")
const Catalog := preload("res://demo/library/catalog.gd")
const Keys := preload("res://demo/show/keys.gd")
const Looks := preload("res://demo/show/looks.gd")
const OrbitCamera := preload("res://demo/orbit_camera.gd")
const Reader := preload("res://demo/show/reader.gd")
const FOLDER := "user://thumbnails"
const SIZE := Vector2i(160, 160)
const IDLE := "res://demo/sample/moves/idle.vmd"
const MAX_DANCERS := 3

## The files that the library shows now.
var wanted := PackedStringArray()

## A file that has no picture has null.
var _known: Dictionary[String, Texture2D] = {}
var _is_busy := false
var _reader := Reader.new()
var _viewport := SubViewport.new()
var _camera := OrbitCamera.new()
var _dance := DanceScene.new()


func _init() -> void:
	_reader.cache = ModelCache.new()
	_reader.cache.memory_budget_mb = 64
	_dance.model_cache = _reader.cache
	_dance.autoplay = false
	_camera.fov = 25
	_viewport.size = SIZE
	_viewport.own_world_3d = true
	_viewport.msaa_3d = Viewport.MSAA_4X
	_viewport.render_target_update_mode = SubViewport.UPDATE_DISABLED
	_viewport.add_child(_camera)
	_viewport.add_child(_dance)
	add_child(_viewport)
	add_child(_reader)


func _process(_delta: float) -> void:
	for path in wanted if not _is_busy and DisplayServer.get_name() != "headless" else PackedStringArray():
		if path not in _known:
			_make(path)
			return


func picture_of(path: String) -> Texture2D:
	return _known.get(path)


func _make(path: String) -> void:
	_is_busy = true
	var image: Image = null
	var is_local := FileAccess.file_exists(path) or DirAccess.dir_exists_absolute(path)
	if is_local and not Catalog.is_of_kind(path, "Music"):
		var version := FileAccess.get_modified_time(path) if FileAccess.file_exists(path) else 0
		var kept := FOLDER.path_join(("%s %d" % [path, version]).md5_text() + ".png")
		image = Image.load_from_file(kept) if FileAccess.file_exists(kept) else null
		if image == null:
			image = await _render(path)
			if image and DirAccess.make_dir_recursive_absolute(FOLDER) == OK:
				image.save_png(kept)
	_known[path] = ImageTexture.create_from_image(image) if image else null
	_is_busy = false
	made.emit(path)


func _render(path: String) -> Image:
	_reader.folder = path.get_base_dir()
	var found: Dictionary = (await _reader.read([path], false)).definition
	var scene := _subject_of(found)
	if Cast.members(scene).is_empty():
		return null
	var loaded := await _reader.read([scene], true)
	if loaded.error != OK or Reader.errors(loaded):
		return null
	_dance.inline_layer = scene
	_dance.load_scene()
	await _dance.load_finished
	_dance.seek(0.4 * _dance.get_length())
	if Cast.dancers(scene).is_empty():
		_camera.frame_scenery(_dance.get_background(str(Cast.backgrounds(scene)[0][1])))
	else:
		_camera.frame_dancers(_dance, IDLE in Keys.texts(scene) and Cast.dancers(scene).size() == 1)
	_viewport.render_target_update_mode = SubViewport.UPDATE_ONCE
	await RenderingServer.frame_post_draw
	var image := _viewport.get_texture().get_image()
	_dance.unload()
	return image


## A few of a scene's dancers on its stage. The sample gives an avatar a pose, and a motion an avatar.
func _subject_of(found: Dictionary) -> Dictionary:
	var scene := {
		"BackGrounds": Keys.block(found, Cast.BACKGROUNDS), "Look": Keys.block(found, ["Look"]).merged(Looks.DEFAULT)
	}
	for key in Keys.names(found, Cast.DANCERS).slice(0, MAX_DANCERS):
		var model := Keys.block(found, ["Motions", key, "Model"])
		var animation := Keys.block(found, ["Motions", key, "Animation"])
		if not model.get("ModelFilePath"):
			model.ModelFilePath = Cast.STAND_IN
		if not animation.get("AnimationFilePath"):
			animation.AnimationFilePath = [IDLE]
		Keys.put(animation, ["Options", "KeepContacts"], false)
		Keys.put(scene, ["Motions", key], {"Model": model, "Animation": animation})
	return scene
