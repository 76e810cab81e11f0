extends Node
## Runs one benchmark in the exported game. `cargo xtask bench` starts it.


func _ready():
	ProjectSettings.set_setting("odori/loading/use_godot_vrm", false)
	var bench = load("res://tests/bench/%s_bench.gd" % OS.get_cmdline_user_args()[0]).new()
	add_child(bench)
	await bench.run()
	get_tree().quit()
