@tool
extends EditorPlugin


func _enter_tree():
	while EditorInterface.get_resource_filesystem().is_scanning() or Engine.get_process_frames() < 30:
		await get_tree().process_frame
	add_child(load("res://tests/runner.gd").new())
