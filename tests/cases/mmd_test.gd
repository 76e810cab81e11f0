extends "res://tests/support/case.gd"

const HttpServer = preload("res://tests/support/http_server.gd")
const Pmx = preload("res://tests/support/pmx.gd")
const PMX = "mmd/avatar.pmx"
const FILES = ["avatar.pmx", "tex/c.png", "tex/iris.png", "tex/blush.png", "tex/s.spa"]


class Nod:
	extends SkeletonModifier3D

	func _process_modification_with_delta(_delta):
		get_skeleton().set_bone_pose_rotation(get_skeleton().find_bone("頭"), Quaternion(Vector3.BACK, 1.2))


func bone_at(node, bone):
	var skeleton = node.find_children("*", "Skeleton3D", true, false)[0]
	return skeleton.global_transform * skeleton.get_bone_global_pose(skeleton.find_bone(bone)).origin


func hair(player):
	return bone_at(player.get_parent(), "左髪5") - joint(player, "Head")


func is_textured(player):
	return meshes(player)[0].get_active_material(0).get_shader_parameter("base_texture") != null


func floor_pmx():
	var plane = PlaneMesh.new()
	plane.size = Vector2(8, 8)
	return Pmx.new().surface(plane, {}, Vector3.UP * 0.25)


func test_a_pmx_and_a_pmd_stand_at_mmds_scale_facing_forward_and_dance():
	var scene = await open({"Motions": {"pmx": dancer(PMX), "pmd": dancer("mmd/avatar.pmd")}})
	equal(errors(scene), [])
	var player = scene.get_player("pmx")
	var skeleton = player.get_skeleton()
	var wrist = skeleton.get_bone_global_rest(skeleton.find_bone("左手首")).origin
	check(skeleton.global_transform == Transform3D.IDENTITY and wrist.x > 0.3 and absf(wrist.y - 0.82) < 0.02, str(wrist))
	equal(skeleton.get_bone_name(player.find_humanoid_bone("LeftFoot")), "左足首D")
	var start = joints(player)
	scene.seek(13.1)
	above(distance(joints(player), start), 0.1)
	near(joints(scene.get_player("pmd")), joints(player), 0.002)
	check(is_textured(player) and is_textured(scene.get_player("pmd")))
	equal([scene.get_credits()[0].caption.is_empty(), scene.get_credits()[0].license.allows_redistribution], [false, null])


func test_morphs_answer_to_their_own_names_and_to_vrms():
	var player = await new_player(PMX, Vmd.new().morph("あ", 0, 1.5).morph("笑顔", 0, 1).morph("あ２", 0, 1).motion())
	player.seek(0)
	equal(shapes(player).get("あ"), 1.5)
	above(shapes(player).get("笑い", 0), 0.5, "through a group")
	has_problem(player, ["info", "あ２"])
	player.set_expression("aa", 0.25)
	equal([shapes(player).get("あ"), player.get_expression("あ")], [0.25, 0.25])
	player.set_expression("首かしげ", 1)
	above(turn(player, "Head").get_angle(), 0.05, "a bone morph shows at once")


func test_springs_enabled_switches_the_rigid_bodies():
	var player = await new_player(PMX)
	player.springs_enabled = false
	player.seek(13.1)
	var stiff = hair(player)
	player.springs_enabled = true
	above(distance(hair(player), stiff), 0.02)
	player.springs_enabled = false
	near(hair(player), stiff, 1e-5)


func test_rigid_bodies_run_after_the_users_modifiers():
	var player = await new_player(PMX, Vmd.new().bone("センター", 0).bone("センター", 300).motion())
	var skeleton = player.get_skeleton()
	skeleton.add_child(Nod.new())
	var seen = []
	skeleton.skeleton_updated.connect(
		func(): seen.append((bone_at(player.get_parent(), "左髪5") - bone_at(player.get_parent(), "左髪3")).normalized())
	)
	player.play()
	await frames(120)
	below(seen[-1].y, -0.8, "the hair hangs down from a head that is tilted")


func test_transitions_grips_and_hit_volumes_work():
	var player = await new_player(PMX)
	player.clock_mode = VmdPlayer.CLOCK_MANUAL
	var volumes = HitVolumes.new()
	player.add_child(volumes)
	player.play()
	player.transition_to(DanceMotion.load_from_file(fixture("moves/strike.vmd")), 0.5)
	var last = joints(player)
	for frame in 50:
		player.advance(1.0 / 60)
		below(distance(joints(player), last), 0.12, "frame %d" % frame)
		last = joints(player)
	below(distance(player.get_grip("RightHand").global_position, joint(player, "RightHand")), 0.08)
	await frames(3)
	for bone in ["Head", "LeftFoot", "RightHand"]:
		below(distance(volumes.get_sphere(bone).center, joint(player, bone)), 0.2, bone)


func test_a_model_that_is_not_humanoid_plays_its_bones_and_ignores_the_rest():
	var raised = Vmd.new().bone("bone", 0, Vector3.UP * 10).motion()
	var player = await new_player(write("lift.pmx", floor_pmx().bytes()), raised)
	var volumes = HitVolumes.new()
	player.add_child(volumes)
	player.gaze_target = player.get_parent()
	player.ground_enabled = true
	player.play()
	await frames(5)
	near(bone_at(player.get_parent(), "bone"), Vector3.UP * 0.8, 1e-4)
	equal([volumes.get_sphere("Body"), player.find_humanoid_bone("Head")], [{}, -1])


func test_a_stage_is_ground_and_plays_a_motion_of_its_own():
	var rise = write("rise.vmd", Vmd.new().bone("bone", 0).bone("bone", 30, Vector3.UP * 10).bytes())
	var path = write("stage.pmx", floor_pmx().bytes())
	var stand = write("stand.vmd", Vmd.new().bone("センター", 0).bytes())
	var lead = dancer(PMX, stand, {"Options": {"FootIkMode": "auto_with_ground"}})
	lead.Attachments = {"fan": {"ModelFilePath": path, "Bone": "LeftHand", "AnimationFilePath": rise, "Scale": 0.5}}
	var lift = {"ModelFilePath": path, "AnimationFilePath": rise, "DelayTime": 1, "Position": [20, 0, 0]}
	var scene = await open({"BackGrounds": {"floor": {"ModelFilePath": path}, "lift": lift}, "Motions": {"a": lead}})
	await frames(5)
	scene.seek(1.5)
	await frames(30)
	equal([scene.get_problems(), Array(scene.get_dancer_names()), scene.get_credits().size()], [[], ["a"], 5])
	equal([scene.get_credits()[-1].caption, scene.get_credits()[-1].dancer], ["stage", ""])
	near(scene.get_length(), 2.0, 1e-6)
	near(joint(scene.get_player("a"), "LeftFoot").y, 0.25 + 0.085, 0.01)
	near(bone_at(scene.get_background("lift"), "bone"), Vector3(-20, 0.4, 0), 1e-4)
	var grip = scene.get_player("a").get_grip("LeftHand")
	near(distance(bone_at(grip, "bone"), grip.global_position), 0.4, 1e-4)


func test_a_prop_with_no_motion_sways_and_leaves_the_light_alone():
	var tilt = Vmd.new().bone("頭", 0).bone("頭", 10, Vector3.ZERO, Quaternion(Vector3.BACK, 1.2)).bone("センター", 300)
	var lead = dancer("avatar.vrm", write("tilt.vmd", tilt.bytes()))
	lead.Attachments = {"doll": {"ModelFilePath": PMX, "Bone": "Head"}}
	var keys = write("keys.vmd", Vmd.new().light(0, Color.GRAY, Vector3.BACK).bytes())
	var scene = await open({"Motions": {"a": lead}, "Camera": {"AnimationFilePath": keys}})
	scene.play()
	await frames(180)
	var grip = scene.get_player("a").get_grip("Head")
	below((bone_at(grip, "左髪5") - bone_at(grip, "左髪3")).normalized().y, -0.7)
	equal([scene.get_problems(), scene.get_light().light_energy], [[], 1.0])


func test_a_motion_that_scenery_cannot_play_is_a_warning():
	expect_log("only a PMX or PMD with bones")
	var scene = await open({"BackGrounds": {"a": {"ModelFilePath": "stage.glb", "AnimationFilePath": "dance.vmd"}}})
	has_problem(scene, ["warning", "stage.glb", "BackGrounds.a.AnimationFilePath"])
	check(scene.get_background("a"))


func test_a_skinned_part_has_its_own_rigid_bodies():
	var bow = Vmd.new().bone("頭", 0, Vector3.ZERO, Quaternion(Vector3.BACK, 1.2))
	var lead = dancer("avatar.vrm", write("bow.vmd", bow.bytes()))
	lead.Attachments = {"wig": {"ModelFilePath": PMX}}
	var scene = await open({"Motions": {"a": lead}})
	scene.seek(0)
	await frames(3)
	var wig = scene.get_player("a").get_skeleton().get_node("wig")
	near(bone_at(wig, "頭"), joint(scene.get_player("a"), "Head"), 1e-3)
	below((bone_at(wig, "左髪5") - bone_at(wig, "左髪3")).normalized().y, -0.7)


func test_combined_meshes_keep_their_morphs_and_physics():
	for combine_mode in ["ByMaterial", "IntoSingleMesh", "ByMaterialAndAtlasTextures"]:
		var combined = dancer(PMX, "dance.vmd", {}, {"Options": {"MeshCombineMode": combine_mode}})
		var scene = await open({"Motions": {"plain": dancer(PMX), "combined": combined}})
		var players = [scene.get_player("plain"), scene.get_player("combined")]
		scene.seek(13.1)
		for player in players:
			player.set_expression("照れ", 1)
		equal(meshes(players[1]).filter(func(mesh): return mesh.mesh != null).size(), 2)
		equal(shapes(players[1]), shapes(players[0]))
		near(hair(players[1]), hair(players[0]), 1e-4)
		var blush = meshes(players[1]).filter(func(mesh): return mesh.mesh).map(blush_alpha).max()
		near(blush, 1.0, 1e-4, combine_mode)


func blush_alpha(mesh):
	for surface in mesh.mesh.get_surface_count():
		if mesh.get_active_material(surface).resource_name == "頬":
			return mesh.get_active_material(surface).get_shader_parameter("diffuse").w
	return 0.0


func test_a_stage_becomes_one_surface():
	var pmx = floor_pmx().surface(QuadMesh.new(), {"diffuse": Color.RED}).surface(QuadMesh.new(), {"toon": 1})
	var stage = {"ModelFilePath": write("stage.pmx", pmx.bytes()), "Options": {"MeshCombineMode": "IntoSingleMesh"}}
	var scene = await open({"BackGrounds": {"a": stage}})
	var instances = scene.get_background("a").find_children("*", "MeshInstance3D", true, false)
	var shown = instances.filter(func(own): return own.mesh)
	equal(shown.map(func(own): return own.mesh.get_surface_count()), [1])


func test_it_loads_from_the_web_and_from_a_shared_zip_with_its_textures():
	expect_log("Its terms are in its readme")
	set_setting("odori/web/cache_folder", scratch.path_join("downloads"))
	var server = HttpServer.new()
	add_child(server)
	for file in FILES:
		server.routes["/m/" + file] = HttpServer.response(FileAccess.get_file_as_bytes(fixture("mmd/" + file)))
	var scene = await open({"Motions": {"a": dancer(server.url("/m/avatar.pmx"))}})
	check(is_textured(scene.get_player("a")) and "texture" not in str(scene.get_problems()), str(scene.get_problems()))
	scene.save_scene(scratch.path_join("shared.zip"))
	var saved = await scene.save_finished
	check(saved[0] == OK and saved[1].size() == 1 and saved[1][0].severity == "warning", str(saved))
	server.routes.clear()
	var copy = await open([scratch.path_join("shared.zip")])
	check(is_textured(copy.get_player("a")) and "texture" not in str(copy.get_problems()), str(copy.get_problems()))


func test_a_missing_texture_is_a_warning_and_damage_has_its_byte():
	expect_log("it is shown without the texture")
	expect_log("cut.pmx: byte")
	var bytes = FileAccess.get_file_as_bytes(fixture(PMX))
	var motions = {"bare": dancer(write("bare/a.pmx", bytes)), "cut": dancer(write("cut.pmx", bytes.slice(0, 5000)))}
	var scene = await open({"Motions": motions})
	equal([Array(scene.get_dancer_names()), errors(scene).size()], [["bare"], 1])
	has_problem(scene, ["warning", "a.pmx", "tex/iris.png", "no such file"])
	has_problem(scene, ["error", "cut.pmx", "byte ", "vertices"])


func test_a_duplicate_and_a_baked_animation_pose_as_the_original_does():
	var player = await new_player(PMX)
	player.springs_enabled = false
	var copy = player.get_parent().duplicate()
	add_child(copy)
	var animator = AnimationPlayer.new()
	animator.add_animation_library("", AnimationLibrary.new())
	animator.get_animation_library("").add_animation("dance", player.bake_animation())
	copy.add_child(animator)
	player.seek(13)
	animator.play("dance")
	animator.seek(13, true)
	for bone in ["左手首", "右足先EX", "アホ毛先"]:
		near(bone_at(copy, bone), bone_at(player.get_parent(), bone), 1e-3, bone)


func test_a_real_model_loads_in_both_formats():
	if not corpus():
		return
	var dance = corpus() + "/vmd/dance_galaxias.vmd"
	var path = corpus() + "/pmx/gene_light/Gene_light."
	var scene = await open({"Motions": {"pmx": dancer(path + "pmx", dance), "pmd": dancer(path + "pmd", dance)}})
	equal(scene.get_problems(), [])
	scene.seek(30)
	for bone in ["LeftHand", "RightFoot", "Head"]:
		near(joint(scene.get_player("pmd"), bone), joint(scene.get_player("pmx"), bone), 0.01, bone)
