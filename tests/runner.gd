@tool
extends Node
## Runs the tests of one file in tests/cases. `cargo xtask test` judges them by what is printed.


func _ready():
	# The editor also opens this as the main scene.
	if Engine.is_editor_hint() and get_parent() is SubViewport:
		return
	var script = load("res://tests/cases/%s_test.gd" % OS.get_cmdline_user_args()[0])
	var only = OS.get_environment("ODORI_TEST")
	for method in script.get_script_method_list() if script else []:
		if not method.name.begins_with("test_") or (only and only not in method.name):
			continue
		await get_tree().process_frame
		print("BEGIN ", method.name)
		var case = script.new()
		add_child(case)
		await case.call(method.name)
		case.finish()
		await get_tree().process_frame
		# A test of quitting leaves its nodes for the engine to end.
		if not case.quits:
			case.free()
			await get_tree().process_frame
		print("END ", method.name)
	get_tree().quit()
