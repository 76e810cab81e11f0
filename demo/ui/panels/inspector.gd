extends "res://demo/ui/form.gd"
## The settings of the selected member of the cast.

const Cast := preload("res://demo/show/cast.gd")
const Document := preload("res://demo/show/document.gd")
const FormPanel := preload("res://demo/ui/panels/form_panel.gd")
const Keys := preload("res://demo/show/keys.gd")
const Part := preload("res://demo/show/part.gd")
const Viewer := preload("res://demo/viewer.gd")
const BONES := {"Right hand": "RightHand", "Left hand": "LeftHand", "Head": "Head", "Chest": "Chest", "Hips": "Hips"}
const GROUND_SUFFIX := "_with_ground"
const GROUND_FLAG := 4

var _document: Document
var _panel: FormPanel
var _member := []
## What the rows were made for.
var _shown := []


func _init(viewer: Viewer, panel: FormPanel) -> void:
	name = "Inspector"
	_document = viewer.document
	_panel = panel


func show_selection() -> void:
	var wanted := [_document.selection, _document.node_of(_document.selection), Cast.dancers(_document.definition)]
	if wanted == _shown:
		refresh()
		return
	_shown = wanted
	_member = _document.selection
	clear()
	if _member.is_empty():
		return
	_add_placement()
	if Cast.is_dancer(_member):
		_add_dance()
	elif not Cast.is_stage(_member):
		_add_holder()
	_add_meshes()


func _add_placement() -> void:
	add_heading("Place")
	var axes := Widgets.row([])
	axes.name = "Position"
	for axis in 3:
		axes.add_child(Widgets.label("XYZ"[axis], &"Hint"))
		axes.add_child(new_number(_axis(Cast.position_of, Cast.move, axis), [-1000, 1000, 0.05]))
	add_child(axes)
	add_number("Turn", _axis(Cast.rotation_of, Cast.rotate, Vector3.AXIS_Y), [-360, 360, 5], "°")
	if not Cast.is_dancer(_member):
		add_number("Tilt", _axis(Cast.rotation_of, Cast.rotate, Vector3.AXIS_X), [-360, 360, 5], "°")
		add_number("Roll", _axis(Cast.rotation_of, Cast.rotate, Vector3.AXIS_Z), [-360, 360, 5], "°")
	var size_key := _panel.key(Cast.model(_member) + ["Scale"], 1.0)
	add_number(
		"Scale",
		Field.new(func() -> float: return Cast.scale_of(_document.definition, _member), size_key.write),
		[0.001, 1000, 0.05],
		"×"
	)


## One axis of a vector that Cast reads and writes.
func _axis(reader: Callable, writer: Callable, axis: int) -> Field:
	var read := func() -> float: return reader.call(_document.definition, _member)[axis]
	var write := func(value: float) -> void:
		var vector: Vector3 = reader.call(_document.definition, _member)
		vector[axis] = value
		_document.edit(writer.bind(_member, vector), str([_member, writer, axis]))
	return Field.new(read, write)


func _add_dance() -> void:
	var animation := _member + ["Animation"]
	add_heading("Dance")
	for row: Array in [["Motion", "AnimationFilePath", "dances"], ["Face and lips", "FaceMotionFilePath", "faces"]]:
		var path := animation + [row[1]]
		add_file(
			str(row[0]),
			_panel.file_names.bind(path),
			_panel.choose_files.bind("Motions", row[2], _member),
			_document.put.bind(path, [])
		)
	add_number("Delay", _panel.key(animation + ["DelayTime"], 0.0), [-3600, 3600, 0.05], "s")
	add_choice("Made at", _panel.key(animation + ["FrameRate"], 30.0), FormPanel.MOTION_RATES)
	add_toggle("Mirror", _panel.key(animation + ["Mirror"], false))
	add_toggle("Stand on the stage's ground", Field.new(_has_ground, _set_ground))
	add_toggle("Keep claps and contacts", _panel.key(animation + ["Options", "KeepContacts"], true))
	var gaze := _panel.key(animation + ["Gaze"], "motion")
	var looks := func() -> bool: return str(gaze.read.call()).to_lower() in ["camera", "2"]
	add_toggle(
		"Look at the camera",
		Field.new(looks, func(is_on: bool) -> void: gaze.write.call("camera" if is_on else "motion"))
	)


## The mode may be a name or a number.
func _foot_ik_mode() -> String:
	return (
		str(Keys.value(_document.definition, _member + ["Animation", "Options", "FootIkMode"], "auto"))
		. strip_edges()
		. to_lower()
	)


func _has_ground() -> bool:
	return _foot_ik_mode().ends_with(GROUND_SUFFIX) or _foot_ik_mode().to_int() & GROUND_FLAG != 0


func _set_ground(is_on: bool) -> void:
	var mode: Variant = _foot_ik_mode().trim_suffix(GROUND_SUFFIX) + (GROUND_SUFFIX if is_on else "")
	if _foot_ik_mode().is_valid_float():
		mode = _foot_ik_mode().to_int() & ~GROUND_FLAG | (GROUND_FLAG if is_on else 0)
	_document.put(_member + ["Animation", "Options", "FootIkMode"], mode)


func _add_holder() -> void:
	var holders := {"Nobody": []}
	for dancer in Cast.dancers(_document.definition):
		holders["%d  %s" % [holders.size(), Part.name_of(Cast.file_of(_document.definition, dancer))]] = dancer
	var holder := _member.slice(0, 2) if Cast.is_held(_member) else []
	add_choice("Held by", Field.new(func() -> Array: return holder, _hand_over), holders)
	if holder:
		add_choice("On", _panel.key(_member + ["Bone"], ""), BONES)


func _hand_over(dancer: Array) -> void:
	var next := _document.draft()
	var moved := Cast.hand_over(next, _member, dancer)
	_document.change(next)
	_document.selection = moved


func _add_meshes() -> void:
	var names := _mesh_names()
	if names.size() > 1:
		add_heading("Meshes that show")
	for mesh_name in names if names.size() > 1 else PackedStringArray():
		var path := Cast.model(_member) + ["HiddenMeshes"]
		var is_shown := func() -> bool: return mesh_name not in Keys.list(_document.definition, path)
		var toggle := add_toggle(mesh_name, Field.new(is_shown, _set_shown.bind(mesh_name, path)))
		toggle.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED


func _set_shown(is_shown: bool, mesh_name: String, path: Array) -> void:
	var hidden_names := Keys.list(_document.definition, path).filter(func(own: String) -> bool: return own != mesh_name)
	_document.put(path, hidden_names + ([] if is_shown else [mesh_name]))


## The materials of a mesh that has several, since clothes are often among them. An MMD model's meshes are Odori's own
## division of it, so it has only materials.
func _mesh_names() -> PackedStringArray:
	var names := PackedStringArray()
	var node := _document.node_of(_member)
	var is_mmd := Cast.file_of(_document.definition, _member).get_extension().to_lower() in ["pmx", "pmd", "x"]
	var model := node.get_child(0) if node else null
	for mesh: MeshInstance3D in model.find_children("*", "MeshInstance3D", true, false) if model else []:
		if mesh.mesh == null or mesh.owner != model:
			continue
		var own := PackedStringArray([] if is_mmd else [mesh.name])
		for surface in mesh.mesh.get_surface_count() if is_mmd or mesh.mesh.get_surface_count() > 1 else 0:
			var material := mesh.mesh.surface_get_material(surface)
			own.append(material.resource_name if material else "")
		for found in own:
			if found and found not in names:
				names.append(found)
	return names
