extends "res://tests/support/case.gd"
## Runs: built-in
## Runs: godot-vrm

## A moment of the sample dance at which the hands are together.
const CLAP = 33.0
## The stock model's joints on its left side, in MMD's units and axes.
const STOCK = {
	"下半身": Vector3(0, 13.243, -0.255),
	"上半身": Vector3(0, 13.301, -0.255),
	"頭": Vector3(0, 16.799, 0),
	"左腕": Vector3(0.891, 15.689, 0.318),
	"左ひじ": Vector3(3.591, 14.148, 0.282),
	"左手首": Vector3(5.27, 12.725, 0.272),
	"左足": Vector3(0.797, 10.753, -0.073),
	"左ひざ": Vector3(0.674, 5.927, -0.053),
	"左足首": Vector3(0.875, 1.34, 0),
}


func gap(player):
	return joint(player, "LeftMiddleProximal").distance_to(joint(player, "RightMiddleProximal"))


func clapping(model = "avatar_broad.vrm"):
	var player = await new_player(model)
	player.seek(CLAP)
	return player


## A PMX with no skin, whose shoulders are so wide that its hands are apart in the sample's claps.
func broad_pmx():
	var bones = PackedByteArray()
	var count = 0
	for bone in STOCK:
		for side in [1, -1] if "左" in bone else [1]:
			var at = STOCK[bone] + Vector3.RIGHT * (2.5 if bone in ["左腕", "左ひじ", "左手首"] else 0.0)
			var text = (bone if side == 1 else bone.replace("左", "右")).to_utf8_buffer()
			bones += PackedInt32Array([text.size()]).to_byte_array() + text + PackedByteArray([0, 0, 0, 0])
			bones += PackedFloat32Array([at.x * side, at.y, at.z]).to_byte_array()
			bones += PackedByteArray([255, 0, 0, 0, 0, 1, 0, 255])
			count += 1
	var header = "PMX ".to_ascii_buffer() + PackedFloat32Array([2]).to_byte_array()
	header += PackedByteArray([8, 1, 0, 1, 1, 1, 1, 1, 1])
	return header + PackedInt32Array([0, 0, 0, 0, 0, 0, 0, 0, count]).to_byte_array() + bones


func test_a_clap_meets_by_default_and_the_switch_shows_at_once():
	var player = await clapping()
	below(gap(player), 0.05)
	player.keep_contacts = false
	above(gap(player), 0.15)
	player.keep_contacts = true
	player.motion = player.motion.mirrored()
	player.seek(CLAP)
	below(gap(player), 0.05)


func test_every_form_of_an_avatar_is_measured_alike():
	var reference = await new_player("avatar.vrm")
	var players = [await new_player("avatar_vrm0.vrm"), await new_player("avatar_rotated.vrm"), await new_player()]
	# This copy is as an earlier release saved it, or as another importer made it.
	var skeleton = players[2].get_skeleton()
	var stored = skeleton.get_meta("odori_traits").duplicate()
	stored.json = stored.json.replace('"hulls"', '"unknown"')
	skeleton.set_meta("odori_traits", stored)
	players[2].target = players[2].get_parent()
	for time in [3.0, 14.2, 21.5, CLAP, 36.5]:
		for player in players + [reference]:
			player.seek(time)
		for player in players:
			near(joints(player), joints(reference), 0.003, "%s at %s" % [players.find(player), time])


func test_bakes_and_samplers_keep_the_contacts():
	var player = await clapping()
	var skeleton = player.get_skeleton()
	var hand = player.find_humanoid_bone("LeftHand")
	var at = skeleton.get_bone_global_pose(hand).origin
	var sampled = player.create_sampler().sample(CLAP)
	near(Vector3(sampled[12 * hand + 3], sampled[12 * hand + 7], sampled[12 * hand + 11]), at, 1e-4)

	var animator = AnimationPlayer.new()
	var library = AnimationLibrary.new()
	library.add_animation("dance", player.bake_animation())
	animator.add_animation_library("", library)
	player.get_parent().add_child(animator)
	player.motion = null
	animator.assigned_animation = "dance"
	animator.seek(CLAP, true)
	near(skeleton.get_bone_global_pose(hand).origin, at, 1e-3)


func test_a_source_model_is_a_preset_or_a_file():
	var player = await clapping()
	var stock = joints(player)
	player.source_model = "Miku_V2"
	equal(joints(player), stock)
	player.source_model = "miku"
	above(distance(joints(player), stock), 0.005)
	player.source_model = write("broad.pmx", broad_pmx())
	above(gap(player), 0.15)
	equal(errors(player), [])

	expect_log("cut short or damaged")
	player.source_model = write("cut.pmx", broad_pmx().slice(0, 100))
	has_problem(player, ["error", "cut.pmx", "byte 49", "bones"])
	equal(joints(player), stock, "the stock model stands in")
	expect_log("no such file")
	player.source_model = "mikuu"
	has_problem(player, ["mikuu", "miku_v2"])


func test_a_scene_sets_both_options_and_shares_its_source_model():
	write("scene/models/broad.pmx", broad_pmx())
	var entry = func(options): return dancer(fixture("avatar_broad.vrm"), fixture("dance.vmd"), {"Options": options})
	var motions = {
		"stock": entry.call({}),
		"off": entry.call({"KeepContacts": false}),
		"preset": entry.call({"SourceModel": "miku"}),
		"file": entry.call({"SourceModel": "models/broad.pmx"}),
	}
	var scene = await open({"Motions": motions}, {"parent_path": scratch.path_join("scene")})
	scene.save_scene(scratch.path_join("shared.zip"))
	expect_log("Its terms are in its readme")
	var saved = await scene.save_finished
	equal([saved[0], saved[1].map(func(problem): return problem.path.get_file())], [OK, ["broad.pmx"]])
	var shared = await open([scratch.path_join("shared.zip")])
	for own in [scene, shared]:
		own.seek(CLAP)
		equal(errors(own), [])
		equal(motions.keys().map(func(key): return gap(own.get_player(key)) < 0.12), [true, false, true, false])
		equal([own.get_player("off").keep_contacts, own.get_player("preset").source_model], [false, "miku"])
		above(distance(joints(own.get_player("preset")), joints(own.get_player("stock"))), 0.005)


func test_a_scene_files_source_model_is_confined():
	expect_log("outside")
	var options = {"Options": {"SourceModel": write("private/broad.pmx", broad_pmx())}}
	var scene = await open([write("public/scene.json", {"Motions": {"a": dancer("avatar.vrm", "dance.vmd", options)}})])
	has_problem(scene, ["error", "broad.pmx"])
	scene.seek(CLAP)
	below(gap(scene.get_player("a")), 0.05)


func test_an_avatar_that_is_first_posed_in_a_thread_group_is_measured_too():
	var reference = await new_player("avatar.vrm")
	var avatar = reference.get_parent().duplicate()
	var skeleton = avatar.find_children("*", "Skeleton3D", true, false)[0]
	var stored = skeleton.get_meta("odori_traits").duplicate()
	stored.json = stored.json.replace('"hulls"', '"unknown"')
	skeleton.set_meta("odori_traits", stored)
	var seeker = Seeker.new()
	seeker.player = avatar.get_child(-1)
	avatar.add_child(seeker)
	avatar.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
	add_child(avatar)
	await frames(4)
	reference.seek(Seeker.TIME)
	near(joints(seeker.player), joints(reference), 1e-4)


func test_a_fitted_camera_frames_the_face_as_the_stock_models():
	var close_up = Vmd.new().camera(0, Vector3(0, 17.858, 0), -12).camera(900, Vector3(0, 17.858, 0), -12)
	var camera = {"AnimationFilePath": write("camera.vmd", close_up.bytes())}
	for model in ["avatar.vrm", "avatar_broad.vrm"]:
		var scene = await open({"Camera": camera, "Motions": {"a": dancer(model, [])}}, {"camera_scale": 0.0})
		scene.position = Vector3(3, 1, -2)
		scene.seek(1)
		var eye_height = func():
			var at = scene.get_camera().unproject_position(joint(scene.get_player("a"), "LeftEye"))
			return at.y / get_viewport().get_visible_rect().size.y
		above(absf(eye_height.call() - 0.5), 0.03)
		scene.camera_fit = true
		near(eye_height.call(), 0.5, 0.005, model)
		scene.free()


class Seeker:
	extends Node
	const TIME = 21.5
	var player

	func _process(_delta):
		player.seek(TIME)
		set_process(false)
