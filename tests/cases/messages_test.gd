extends "res://tests/support/case.gd"
## What a load says. Any line that is logged and not expected fails a test.

const HttpServer = preload("res://tests/support/http_server.gd")


func test_keys_for_another_models_parts_are_listed_briefly_and_not_logged():
	var vmd = Vmd.new().bone("センター", 0).morph("星目", 0, 1)
	for index in 200:
		vmd.bone("スカート%d" % index, 0, Vector3.UP)
	var scene = await open({"Motions": {"a": dancer("avatar.vrm", write("skirt.vmd", vmd.bytes()))}})
	var player = scene.get_player("a")
	equal(scene.get_problems(), [])
	for part in ["星目", "スカート199"]:
		has_problem(player, ["info", part])
	below(largest(player.get_problems().map(func(problem): return problem.message.length())), 300)


func test_a_camera_motion_on_a_dancer_is_a_warning():
	expect_log("it moves a camera and no bones")
	var scene = await open({"Motions": {"a": dancer("avatar.vrm", "camera.vmd")}})
	has_problem(scene, ["warning", "camera.vmd", "under Camera"])


func test_no_corpus_dance_warns_on_a_real_avatar():
	if not corpus():
		return
	expect_log("it moves a camera and no bones")
	var player = await new_player(corpus() + "/vrm/godette_vrm0.vrm", null)
	for file in DirAccess.get_files_at(corpus() + "/vmd"):
		player.motion = DanceMotion.load_from_file(corpus() + "/vmd/" + file)
		player.seek(0)
		var warnings = player.get_problems().filter(func(problem): return problem.severity != "info")
		equal(warnings.size(), int(file.begins_with("camera")), str(warnings))


func test_progress_names_the_file_that_is_waited_for():
	var server = HttpServer.new()
	add_child(server)
	server.routes["/slow.wav"] = null
	var scene = new_scene({"Motions": {"a": dancer()}, "Audio": {"AudioFilePath": server.url("/slow.wav")}})
	var reports = record(scene.load_progressed)
	scene.load_scene()
	await until(func(): return server.requests and reports and "slow.wav" in reports[-1][1])
	below(reports[-1][0], 0.7, "the download has not begun")
	server.routes["/slow.wav"] = HttpServer.response(FileAccess.get_file_as_bytes(fixture("music.wav")))
	scene.unload()
	await frames(2)
	reports.clear()
	scene.load_scene()
	equal(await scene.load_finished, OK)
	var fractions = reports.map(func(report): return report[0])
	check(range(1, fractions.size()).all(func(index): return fractions[index] >= fractions[index - 1]))
	equal(fractions[-1], 1.0)
