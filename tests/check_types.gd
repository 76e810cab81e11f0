extends SceneTree
## Compiles the shipped scripts, for which the project settings make missing types an error.


func _initialize():
	var folders = ["res://addons/odori", "res://demo"]
	for folder in folders:
		folders.append_array(Array(DirAccess.get_directories_at(folder)).map(folder.path_join))
		for file in DirAccess.get_files_at(folder):
			if file.ends_with(".gd"):
				load(folder.path_join(file))
	quit()
