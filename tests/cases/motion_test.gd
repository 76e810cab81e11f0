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


func test_tracks_and_keys_can_be_read():
	var nod = Quaternion(Vector3.RIGHT, 0.5)
	var vmd = Vmd.new().bone("頭", 45, Vector3.BACK, nod).bone("頭", 0).morph("あ", 15, 0.5).show(3, false)
	var motion = vmd.camera(30, Vector3.UP * 10, -50).light(0, Color.RED, Vector3.DOWN).motion()
	var tracks = motion.get_tracks().map(func(track): return "{kind} {name} {key_count}".format(track))
	equal(tracks, ["bone 頭 2", "morph あ 1", "camera  1", "light  1", "visibility  1"])
	var key = motion.get_keys(0)[1]
	near([key.time, key.position, key.rotation, key.curves.size()], [1.5, Vector3.BACK * 0.08, nod, 4], 1e-6)
	equal([motion.get_keys(1), motion.get_keys(4)], [[{"weight": 0.5, "time": 0.5}], [{"enabled": false, "time": 0.1}]])
	key = motion.get_keys(2)[0]
	near([key.target, key.distance, key.fov], [Vector3.UP * 0.8, 4, 30], 1e-6)
	expect_log("it has no track 5")
	equal(motion.get_keys(5), [])


func test_an_edited_motion_plays_as_its_part_of_the_original_also_from_a_resource():
	var whole = await new_player()
	var edited = whole.motion.trimmed(4.01, 30).retimed(2).trimmed(3, 99)
	equal(ResourceSaver.save(edited, scratch.path_join("edited.tres")), OK)
	for motion in [edited, load(scratch.path_join("edited.tres"))]:
		var part = await new_player("avatar.vrm", motion)
		near(part.get_length(), 9.995, 1e-3)
		for seconds in [0.0, 0.02, 4.4, part.get_length()]:
			part.seek(seconds)
			whole.seek(10.01 + 2 * seconds)
			near(joints(part), joints(whole), 0.005)
			near(part.get_expression("aa"), whole.get_expression("aa"), 1e-3)
	expect_log("not in order")
	expect_log("not from 0.001 to 1000")
	has_problem(edited.trimmed(2, 1), ["error", "dance.vmd", "from 2 to 1"])
	has_problem(edited.retimed(0), ["error", "speed of 0"])


func test_a_motion_saves_in_each_format_as_it_is_or_as_it_is_fitted():
	var player = await new_player()
	equal(player.motion.save_to_file(scratch.path_join("copy.vmd")), OK)
	var copied = FileAccess.get_file_as_bytes(scratch.path_join("copy.vmd"))
	check(copied == FileAccess.get_file_as_bytes(fixture("dance.vmd")))
	player.motion = player.motion.trimmed(0, 6)
	player.seek(5)
	var other = await new_player()
	other.keep_contacts = false
	for file in ["out.vmd", "out.vrma", "OUT.BVH"]:
		for case in [[player.motion.save_to_file, 0.06], [player.save_fitted_motion, 0.005]]:
			equal(case[0].call(scratch.path_join(file)), OK)
			other.motion = DanceMotion.load_from_file(scratch.path_join(file))
			other.seek(5)
			near(joints(other), joints(player), case[1], file)


func test_a_failed_save_says_why_and_leaves_the_old_file():
	var motion = Vmd.new().camera(0, Vector3.ZERO, -30).motion()
	for text in ["a motion saves as", "it cannot be written", "the motion has none", "needs a motion and a humanoid"]:
		expect_log(text)
	equal(motion.save_to_file(scratch.path_join("a.fbx")), ERR_FILE_UNRECOGNIZED)
	check(motion.save_to_file(scratch.path_join("no folder/a.vmd")) != OK)
	equal(motion.save_to_file(write("old.bvh", "old")), ERR_INVALID_DATA)
	equal(FileAccess.get_file_as_string(scratch.path_join("old.bvh")), "old")
	var player = VmdPlayer.new()
	add_child(player)
	equal(player.save_fitted_motion(scratch.path_join("a.vmd")), ERR_INVALID_DATA)


## A buzz from 1 s to 2 s, within three seconds of silence.
func voice():
	var samples = PackedByteArray()
	samples.resize(3 * 22050 * 2)
	for index in range(22050, 2 * 22050):
		samples.encode_s16(2 * index, index % 100 * 200 - 10000)
	var stream = AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = 22050
	stream.data = samples
	return stream


func mouth_at(player, clock, seconds):
	clock.seek(seconds)
	return ["aa", "ih", "ou", "ee", "oh"].reduce(func(sum, vowel): return sum + player.get_expression(vowel), 0.0)


func test_audio_moves_the_mouths_that_have_no_lip_keys():
	var player = await new_player("avatar.vrm", DanceMotion.from_audio(voice()))
	near([0.9, 1.5, 2.1].map(func(seconds): return mouth_at(player, player, seconds)), [0, 1, 0], 0.1)
	var own = write("own.vmd", Vmd.new().morph("い", 0, 0.25).morph("い", 90, 0.25).bytes())
	var silent = write("silent.vmd", Vmd.new().bone("頭", 60).bytes())
	var dancers = {"own": dancer("avatar.vrm", own), "silent": dancer("avatar.vrm", silent, {"DelayTime": 0.5})}
	var scene = await open({"Motions": dancers}, {"music": voice(), "lip_sync": true})
	for case in [["silent", [0, 1, 0]], ["own", [0.25, 0.25, 0.25]]]:
		near([0.9, 1.2, 2.1].map(func(seconds): return mouth_at(scene.get_player(case[0]), scene, seconds)), case[1], 0.1)
	equal(scene.get_player("silent").get_length(), 2.0)
	expect_log("need audio with a known length")
	has_problem(DanceMotion.from_audio(AudioStreamGenerator.new()), ["AudioStreamGenerator", "known length"])
