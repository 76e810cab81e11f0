extends "res://tests/support/case.gd"
## Runs: alone, real-time
## Runs: godot-vrm, real-time
##
## Each step of a load has its own ways to hang an exit, so games of their own quit all through one.

const STEPS = 12


## Returns what the game printed.
func quit_after(milliseconds):
	var project = ProjectSettings.globalize_path("res://")
	var arguments = ["--headless", "--no-header", "--path", project, "--script", "tests/support/quitter.gd"]
	var game = OS.execute_with_pipe(OS.get_executable_path(), arguments + ["--", str(milliseconds)], false)
	await until(func(): return not OS.is_process_running(game.pid), "it hangs when it quits at %d ms" % milliseconds)
	if OS.is_process_running(game.pid):
		OS.kill(game.pid)
		return ""
	equal([OS.get_process_exit_code(game.pid), game.stderr.get_buffer(4096).get_string_from_utf8()], [0, ""])
	return game.stdio.get_buffer(4096).get_string_from_utf8()


func test_quitting_at_any_point_of_a_load_is_clean():
	Engine.max_fps = 60
	var whole_load = float((await quit_after(-1)).get_slice("QUITTING after ", 1).get_slice(" ", 0))
	var cut_short = 0
	for step in STEPS:
		if "with 0 dancers" in await quit_after(whole_load * step / STEPS):
			cut_short += 1
	above(cut_short, 1)
