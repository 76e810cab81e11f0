@tool
extends EditorInspectorPlugin
## Adds a motion's facts, and a player's bake button, to the top of the inspector.


func _can_handle(object: Object) -> bool:
	return object is DanceMotion or object is VmdPlayer


func _parse_begin(object: Object) -> void:
	add_custom_control(_facts(object as DanceMotion) if object is DanceMotion else _bake_button(object as VmdPlayer))


func _facts(motion: DanceMotion) -> Control:
	var tracks := motion.get_contents()
	var lines := PackedStringArray(["Length: %.2f s" % motion.get_length()])
	for problem in motion.get_problems():
		lines.append("{severity}: {message}".format(problem))
	for kind: String in ["bones", "morphs"]:
		var names: Array = tracks[kind]
		lines.append("%s (%d): %s" % [kind.capitalize(), names.size(), " ".join(names)])
	lines.append("Camera keys: {camera_keys}    Light keys: {light_keys}".format(tracks))
	var label := Label.new()
	label.name = "MotionFacts"
	label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	label.text = "\n".join(lines)
	return label


func _bake_button(player: VmdPlayer) -> Control:
	var dialog := EditorFileDialog.new()
	dialog.file_mode = EditorFileDialog.FILE_MODE_SAVE_FILE
	dialog.filters = ["*.res,*.tres;Animation"]
	dialog.file_selected.connect(_bake.bind(player))
	var button := Button.new()
	button.name = "BakeAnimation"
	button.text = "Bake to Animation..."
	button.tooltip_text = "Saves the motion on this avatar as an Animation, for an AnimationPlayer or AnimationTree."
	button.pressed.connect(dialog.popup_file_dialog)
	button.add_child(dialog)
	return button


func _bake(path: String, player: VmdPlayer) -> void:
	var animation := player.bake_animation()
	if animation == null:
		EditorInterface.get_editor_toaster().push_toast("Baking needs a motion and a humanoid avatar.")
	elif ResourceSaver.save(animation, path, ResourceSaver.FLAG_COMPRESS) != OK:
		EditorInterface.get_editor_toaster().push_toast("%s cannot be written." % path)
