extends "res://tests/bench/textures_bench.gd"


func _init():
	ProjectSettings.set_setting("_custom_features", "mobile")
