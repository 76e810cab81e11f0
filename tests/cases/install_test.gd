extends "res://tests/support/case.gd"
## Runs: alone


func test_the_addon_plays_when_copied_alone_into_an_empty_project():
	var scene = await open(["sample/scene.json"], {"parent_path": "res://"})
	equal(scene.get_problems(), [])
	near(scene.get_length(), 36.0, 0.01)
	var start = joints(scene.get_player("lead"))
	scene.seek(10)
	above(distance(joints(scene.get_player("lead")), start), 0.1)


func copy_folder(from, to):
	DirAccess.make_dir_recursive_absolute(to)
	for file in DirAccess.get_files_at(from):
		DirAccess.copy_absolute(from.path_join(file), to.path_join(file))
	for folder in DirAccess.get_directories_at(from):
		copy_folder(from.path_join(folder), to.path_join(folder))


func test_the_first_import_of_a_fresh_clone_takes_its_avatars():
	var project = scratch + "/clone"
	copy_folder("res://addons/odori", project + "/addons/odori")
	DirAccess.copy_absolute("res://sample/avatar.vrm", project + "/avatar.vrm")
	FileAccess.open(project + "/project.godot", FileAccess.WRITE).store_string("config_version=5")
	# Its output is taken and dropped, since Godot crashes on leaving a first import that finds an extension.
	OS.execute(OS.get_executable_path(), ["--headless", "--path", project, "--import"], [], true)
	check('type="PackedScene"' in FileAccess.get_file_as_string(project + "/avatar.vrm.import"))
