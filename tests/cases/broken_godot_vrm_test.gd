extends "res://tests/support/case.gd"
## Runs: alone


func test_a_broken_godot_vrm_leaves_the_built_in_path():
	expect_log("godot-vrm failed")
	DirAccess.make_dir_recursive_absolute("res://addons/vrm")
	FileAccess.open("res://addons/vrm/vrm_extension.gd", FileAccess.WRITE).store_string(
		"extends GLTFDocumentExtension\n"
	)
	for model in ["avatar.vrm", "avatar_vrm0.vrm"]:
		var scene = await open({"Motions": {"a": dancer(model)}})
		has_problem(scene, ["warning", model, "godot-vrm failed"])
		scene.get_player("a").set_expression("blink", 1)
		equal(shapes(scene.get_player("a")).get("Fcl_EYE_Close"), 1.0)
