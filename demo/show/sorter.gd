extends Node
## Finds out what dropped paths hold, and asks for passwords and choices. It loads no model and changes nothing.

const Cast := preload("res://demo/show/cast.gd")
const Dialogs := preload("res://demo/ui/dialogs.gd")
const Drop := preload("res://demo/show/drop.gd")
const Keys := preload("res://demo/show/keys.gd")
const PackChooser := preload("res://demo/ui/pack_chooser.gd")
const Part := preload("res://demo/show/part.gd")
const Reader := preload("res://demo/show/reader.gd")
const Settings := preload("res://demo/settings.gd")
const TEXTURES: PackedStringArray = ["png", "jpg", "jpeg", "bmp", "tga", "dds", "sph", "spa"]

@export var reader: Reader
@export var dialogs: Dialogs
@export var settings: Settings


func sort(drop: Drop) -> void:
	var readmes := PackedStringArray()
	var idle := PackedStringArray()
	for path in drop.paths:
		var file_name := Part.name_of(path).to_lower()
		if file_name in Part.NAMED_FILES:
			drop.parts.append(Part.new(Part.NAMED_FILES[file_name], {"path": path}))
		elif file_name.get_extension() in TEXTURES:
			idle.append(path)
		elif file_name.get_extension() == "json":
			await _add_scene(drop, path)
		else:
			var contents := await _list(drop, path)
			if not drop.is_cancelled and await _add_listed(drop, path, contents):
				drop.used.append(path)
			elif not drop.is_cancelled and not Reader.errors(contents):
				idle.append(path)
				readmes.append(str(contents.readme))
		if drop.is_cancelled:
			return
	for part in drop.parts:
		if not part.readme and (part.kind == "dances" or not drop.has_kind("dances")):
			part.readme = "\n\n".join(readmes).strip_edges()
	# A model's textures and readme are often dropped with it.
	for path in idle if drop.used.is_empty() and drop.parts.is_empty() else PackedStringArray():
		drop.errors.append(tr("%s holds no scene, model, motion or music.") % Part.name_of(path))


func _list(drop: Drop, path: String) -> Dictionary:
	var known := reader.cache.zip_password
	var full_path := path if path.is_absolute_path() else reader.folder.path_join(path)
	var contents := await reader.list(full_path)
	while "zip_password" in str(contents.problems) and drop.questions != Drop.Questions.NONE:
		var password: Variant = await dialogs.ask_text(tr("The password of %s") % Part.name_of(path), true)
		reader.cache.zip_password = known if password == null else password
		if password == null:
			drop.is_cancelled = true
			return contents
		contents = await reader.list(full_path)
	drop.is_cancelled = contents.error == ERR_SKIP
	drop.errors.append_array(Reader.errors(contents))
	return contents


## Returns whether the path held anything that can be used.
func _add_listed(drop: Drop, path: String, contents: Dictionary) -> bool:
	var parts: Array[Part] = []
	for kind in Part.KINDS:
		for listed: Dictionary in contents[kind]:
			parts.append(Part.new(kind, listed))
	var is_one_file := parts.all(func(part: Part) -> bool: return part.path == parts[0].path)
	if _is_scene(contents, parts):
		await _add_scene(drop, path)
	elif parts and is_one_file and not contents.readme:
		parts[0].use_as(drop.kind)
		drop.parts.append(parts[0])
	elif parts:
		await _add_pack(drop, path, parts, str(contents.readme))
	else:
		return false
	return true


## A scene file that lies deeper than a pack's other files is only one of them.
func _is_scene(contents: Dictionary, parts: Array[Part]) -> bool:
	for scene: Dictionary in contents.scenes:
		var depth := str(scene.name).count("/")
		if parts.all(func(part: Part) -> bool: return part.label.count("/") >= depth):
			return true
	return false


func _add_pack(drop: Drop, path: String, parts: Array[Part], readme: String) -> void:
	var found := await reader.read([path], false)
	if found.error == ERR_SKIP:
		drop.is_cancelled = true
		return
	var usual: Dictionary = found.definition
	var usual_paths := Keys.texts(usual)
	var suggested := parts.filter(func(part: Part) -> bool: return part.path in usual_paths)
	var chosen: Array[Part] = suggested
	if drop.questions == Drop.Questions.ALL:
		var chooser := PackChooser.new(Part.name_of(path), parts, suggested, readme)
		chosen = chooser.chosen() if await dialogs.ask(chooser, PackChooser.SIZE) else ([] as Array[Part])
	var kinds := chosen.map(func(part: Part) -> String: return part.kind)
	if "avatars" in kinds and "dances" in kinds:
		drop.title = drop.title if drop.title else Part.name_of(path)
		drop.scene_paths.append(path)
		# As a layer, a pack gives each dancer its own faces and credits.
		drop.scenes.append(path if chosen == suggested else {})
		if chosen == suggested:
			return
	for part in chosen:
		part.readme = readme if part.kind == "dances" or "dances" not in kinds else ""
	drop.parts.append_array(chosen)
	for dancer_name in Keys.names(usual, Cast.DANCERS).slice(0, 1 if chosen else 0):
		for key: String in Part.NAMED_FILES.values():
			var file := Keys.text(usual, ["Motions", dancer_name, "Animation", key])
			if file:
				drop.parts.append(Part.new(key, {"path": file}))


func _add_scene(drop: Drop, path: String) -> void:
	var layer: Variant = path
	var found := await reader.read([path], false)
	var is_own := settings.has_saved(path)
	if found.error == OK and await _may_reach_outside(path, found, is_own, drop.questions):
		found = await reader.read([path], false, false)
		layer = found.definition
	if found.error != OK:
		drop.is_cancelled = found.error == ERR_SKIP
		drop.errors.append_array(Reader.errors(found))
		return
	drop.used.append(path)
	var scene: Dictionary = found.definition
	if drop.opens or is_own or _is_whole(scene):
		drop.scenes.append(layer)
		drop.scene_paths.append(path)
		if drop.scenes.size() == 1:
			drop.title = Part.name_of(path)
			drop.own_file = path if is_own else ""
	else:
		drop.overrides.append(layer)


## A scene file may reach only its own folder and the library, unless the viewer saved it or the user allows more.
func _may_reach_outside(path: String, found: Dictionary, is_own: bool, questions: Drop.Questions) -> bool:
	var outside := PackedStringArray()
	for problem: Dictionary in found.problems:
		if "outside the scene's folders" in problem.message:
			outside.append(str(problem.path))
	if outside.is_empty():
		return false
	if is_own or questions == Drop.Questions.NONE:
		return is_own
	var question := tr("%s uses files outside its folder. Allow that only if you trust it.") % path.get_file()
	return await dialogs.confirm("%s\n\n%s" % [question, "\n".join(outside)], "Allow")


## An override changes a scene's dancers. A whole scene gives one both an avatar and a motion.
func _is_whole(scene: Dictionary) -> bool:
	var has_motion := func(dancer: Array) -> bool:
		return Keys.block(scene, dancer + ["Animation"]).has("AnimationFilePath")
	return Cast.dancers(scene).any(has_motion)
