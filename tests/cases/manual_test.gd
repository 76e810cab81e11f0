extends "res://tests/support/case.gd"
## Runs each GDScript example of the manual as the body of a function. It is given an `avatar`, its `player` and a
## loaded `scene`, unless it declares them, and `res://dance/` is the sample. Whole scripts have tests of their own.


func test_every_example_runs():
	var pages = ["res://README.md"] + Array(DirAccess.get_files_at("res://docs")).map("res://docs".path_join)
	var count = 0
	for page in pages.filter(func(file): return file.ends_with(".md")):
		for block in FileAccess.get_file_as_string(page).split("```gdscript\n").slice(1):
			var body = block.get_slice("```", 0).replace("res://dance/", "res://demo/sample/")
			if body.begins_with("extends"):
				continue
			var given = {"player": await new_player(), "scene": await open(["scene.json"])}
			given.avatar = given.player.get_parent()
			var source = "extends Node3D\n"
			for variable in given:
				source += "var %s: %s\n" % [variable, given[variable].get_class()]
			var script = GDScript.new()
			script.source_code = source + "func run() -> bool:\n" + (body + "return true").indent("\t")
			set_setting("debug/gdscript/warnings/enable", false)
			var example = script.new() if script.reload() == OK else Node3D.new()
			for variable in given:
				example.set(variable, given[variable])
			add_child(example)
			check(await example.run(), page)
			count += 1
	above(count, 7)
