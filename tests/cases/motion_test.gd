extends "res://tests/support/case.gd"


func test_a_vmd_loads_as_a_resource():
	var motion = load("res://demo/sample/dance.vmd")
	check(motion is DanceMotion)
	equal([motion.get_length(), motion.get_problems()], [36.0, []])


func test_bad_files_give_a_motion_with_a_problem():
	expect_log("nothing.vmd: there is no such file")
	expect_log("this is an MMD model")
	expect_log("cut.vmd: byte 165")
	expect_log("item 2 is not a DanceMotion")
	has_problem(DanceMotion.load_from_file("res://nothing.vmd"), ["error", "res://nothing.vmd", "no such file"])
	has_problem(DanceMotion.load_from_buffer("PMX model".to_utf8_buffer()), ["this is an MMD model"])
	var cut = DanceMotion.load_from_file(write("cut.vmd", Vmd.new().bone("頭", 15).bone("頭", 60).bytes().slice(0, 200)))
	has_problem(cut, ["cut.vmd", "byte 165"])
	equal(cut.get_length(), 0.5)
	has_problem(DanceMotion.merge([cut, null, "face.vmd"]), ["item 2", "not a DanceMotion"])


func test_a_merged_motion_survives_saving():
	var first = Vmd.new().bone("センター", 90, Vector3.UP).bone("頭", 0, Vector3.ZERO, Quaternion(Vector3.UP, 1)).motion()
	var merged = DanceMotion.merge([first, Vmd.new().bone("センター", 30, Vector3.RIGHT).motion()])
	for file in ["merged.tres", "merged.res"]:
		equal(ResourceSaver.save(merged, scratch.path_join(file)), OK)
		var player = await new_player("avatar.vrm", load(scratch.path_join(file)))
		var rest = joint(player, "Hips")
		player.move_scale = Vector3.ONE
		player.seek(1)
		equal(player.get_length(), 1.0)
		near(joint(player, "Hips"), rest + Vector3(0.08, 0, 0), 1e-5)
		near(turn(player, "Head"), Quaternion(Vector3.UP, 1), 1e-4)
