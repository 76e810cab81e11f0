extends "res://tests/support/case.gd"


## Turns the head by one radian in one second.
func nod():
	return Vmd.new().bone("頭", 0).bone("頭", 30, Vector3.ZERO, Quaternion(Vector3.RIGHT, 1.0)).motion()


func head_angle(player):
	return turn(player, "Head").get_euler().x


func test_play_pause_seek_and_stop():
	var player = await new_player("avatar.vrm", nod())
	near(player.get_length(), 1.0, 0)
	player.play()
	await frames(30)
	near(player.time, 0.5, 1e-6)
	near(head_angle(player), 0.5, 1e-4)
	player.pause()
	await frames(5)
	check(not player.is_playing())
	near(player.time, 0.5, 1e-6)
	player.seek(0.8)
	near(head_angle(player), 0.8, 1e-4, "a seek writes at once")
	player.time = 99
	near(head_angle(player), 1.0, 1e-4)
	player.stop()
	near([player.time, head_angle(player)], [0.0, 0.0], 1e-4)


func test_speed_loop_and_finished():
	var player = await new_player("avatar.vrm", nod())
	var ends = record(player.finished)
	player.speed_scale = 3
	player.loop = true
	player.play()
	await frames(25)
	near(player.time, 0.25, 1e-6)
	equal(ends.size(), 0)
	player.loop = false
	await frames(40)
	equal([ends.size(), player.is_playing(), player.time], [1, false, 1.0])
	player.speed_scale = -2
	player.play()
	await frames(15)
	near(player.time, 0.5, 1e-6)
	await frames(30)
	equal([ends.size(), player.time], [2, 0.0])


func test_a_handler_may_restart_or_free_players():
	var player = await new_player("avatar.vrm", nod())
	var other = await new_player("avatar.vrm", nod())
	var restart = func():
		other.get_parent().free()
		player.motion = nod()
		player.seek(0.5)
		player.play()
	player.finished.connect(restart, CONNECT_ONE_SHOT)
	player.play()
	other.play()
	await frames(65)
	check(player.is_playing() and not is_instance_valid(other))


func test_every_form_of_an_avatar_poses_the_same():
	var reference = await new_player()
	for form in ["vrm0", "rotated", "a_pose"]:
		var player = await new_player("avatar_%s.vrm" % form)
		for seconds in [3.1, 12.7, 20.2, 33.0]:
			reference.seek(seconds)
			player.seek(seconds)
			near(joints(player), joints(reference), 2e-4, form)
	var few = await new_player("avatar_few_bones.vrm")
	few.seek(33.0)
	equal(few.find_humanoid_bone("Neck"), -1)
	near(turn(few, "Head"), turn(reference, "Head"), 1e-3)


## A plain skeleton with the avatar's joints, in centimetres under a scaled node.
func copy_skeleton(player, rename):
	var source = player.get_skeleton()
	var profile = SkeletonProfileHumanoid.new()
	var skeleton = Skeleton3D.new()
	for bone in source.get_bone_count():
		skeleton.add_bone("bone %d" % bone)
		skeleton.set_bone_parent(bone, source.get_bone_parent(bone))
		skeleton.set_bone_rest(
			bone, Transform3D(source.get_bone_rest(bone).basis, source.get_bone_rest(bone).origin * 100)
		)
	for index in profile.bone_size:
		var bone = player.find_humanoid_bone(profile.get_bone_name(index))
		if bone >= 0:
			rename.call(skeleton, bone, profile.get_bone_name(index))
	skeleton.reset_bone_poses()
	skeleton.scale = Vector3.ONE * 0.01
	var avatar = Node3D.new()
	avatar.add_child(skeleton)
	add_child(avatar)
	var copy = VmdPlayer.new()
	copy.target = avatar
	copy.motion = player.motion
	add_child(copy)
	return copy


func test_any_skeleton_by_names_or_bone_map():
	var reference = await new_player("avatar_rotated.vrm")
	var map = BoneMap.new()
	map.profile = SkeletonProfileHumanoid.new()
	var named = copy_skeleton(reference, func(skeleton, bone, role): skeleton.set_bone_name(bone, role))
	var mapped = copy_skeleton(
		reference, func(_skeleton, bone, role): map.set_skeleton_bone_name(role, "bone %d" % bone)
	)
	mapped.bone_map = map
	for player in [reference, named, mapped]:
		# The copies have no skin to measure.
		player.keep_contacts = false
		player.seek(18.4)
	near(joints(named), joints(reference), 2e-4)
	near(joints(mapped), joints(reference), 2e-4)


func test_a_rig_that_is_not_humanoid_names_what_it_lacks():
	expect_log("it lacks LeftHand")
	var rename = func(skeleton, bone, role): skeleton.set_bone_name(bone, "paw" if role == "LeftHand" else role)
	var player = copy_skeleton(await new_player(), rename)
	player.play()
	await frames(3)
	has_problem(player, ["error", "lacks LeftHand."])
	equal([player.get_skeleton(), player.find_humanoid_bone("Hips")], [null, -1])


func test_the_avatar_may_be_freed_under_a_player():
	var player = copy_skeleton(await new_player(), func(skeleton, bone, role): skeleton.set_bone_name(bone, role))
	player.play()
	await frames(2)
	player.target.free()
	await frames(2)
	player.seek(1)
	equal([player.target, player.get_skeleton()], [null, null])


func test_influence_blends_over_an_animation_player_and_does_not_creep():
	var player = await new_player("avatar.vrm", nod())
	player.influence = 0.5
	player.seek(1.0)
	player.seek(0.8)
	await frames(10)
	near(head_angle(player), 0.4, 1e-3)

	var skeleton = player.get_skeleton()
	var animation = Animation.new()
	animation.add_track(Animation.TYPE_ROTATION_3D)
	var head = skeleton.get_bone_name(player.find_humanoid_bone("Head"))
	animation.track_set_path(0, "%s:%s" % [player.get_parent().get_path_to(skeleton), head])
	animation.rotation_track_insert_key(0, 0, Quaternion(Vector3.RIGHT, -0.4))
	var animator = AnimationPlayer.new()
	animator.add_animation_library("", AnimationLibrary.new())
	animator.get_animation_library("").add_animation("look", animation)
	player.add_sibling(animator)
	animator.play("look")
	await frames(10)
	near(head_angle(player), 0.2, 1e-3)
	player.influence = 1
	await frames(2)
	near(head_angle(player), 0.8, 1e-3)


func test_a_modifier_sees_the_pose_of_the_same_frame():
	var player = await new_player("avatar.vrm", nod())
	var modifier = SkeletonModifier3D.new()
	player.get_skeleton().add_child(modifier)
	var lags = []
	modifier.modification_processed.connect(func(): lags.append(absf(head_angle(player) - player.time)))
	player.play()
	await frames(10)
	above(lags.size(), 8)
	below(largest(lags), 1e-3)


func test_options_apply_while_paused():
	var player = await new_player("avatar.vrm", Vmd.new().bone("センター", 0, Vector3(1, -2, 0)).motion())
	var rest = [joint(player, "Hips"), joint(player, "LeftFoot"), joint(player, "LeftHand")]
	player.seek(0)
	near(joint(player, "LeftFoot"), rest[1], 1e-4)
	player.move_scale = Vector3.ONE * 2
	player.body_scale = Vector3.ONE
	player.foot_ik_mode = VmdPlayer.FOOT_IK_OFF
	player.body_adjust = write("adjust.txt", "RightUpperArm lrot z-30")
	await frames(1)
	var moved = rest.map(func(position): return position + Vector3(0.16, -0.16, 0))
	near([joint(player, "Hips"), joint(player, "LeftFoot"), joint(player, "LeftHand")], moved, 1e-4)


func test_values_out_of_range_are_brought_into_it():
	var player = await new_player()
	var expected = {"clock_mode": 0, "gaze_mode": 0, "root_motion_mode": 0, "foot_ik_mode": 8, "influence": 1}
	for property in expected:
		player.set(property, 77)
		equal(player.get(property), expected[property], property)


func test_a_paused_tree_holds_the_player():
	var player = await new_player()
	player.play()
	get_tree().paused = true
	await frames(5)
	get_tree().paused = false
	equal(player.time, 0.0)


func test_a_crowd_is_posed_as_one_dancer_is():
	var definition = {"Motions": {}}
	for index in 40:
		definition.Motions[str(index)] = dancer("avatar.vrm", "dance.vmd", {"DelayTime": -0.7 * index})
	var scene = await open(definition)
	var single = await new_player()
	scene.play()
	await frames(20)
	for index in 40:
		single.seek(scene.time + 0.7 * index)
		near(joints(scene.get_player(str(index))), joints(single), 1e-5)


func test_every_corpus_motion_plays_on_every_corpus_avatar():
	if not corpus():
		return
	expect_log("it moves a camera and no bones")
	expect_log("A face map can give them one")
	var files = Array(DirAccess.get_files_at(corpus() + "/vmd"))
	var motions = files.map(func(file): return DanceMotion.load_from_file(corpus() + "/vmd/" + file))
	for model in DirAccess.get_files_at(corpus() + "/vrm"):
		var player = await new_player(corpus() + "/vrm/" + model, null)
		for motion in motions:
			player.motion = motion
			var is_finite = true
			for step in 41:
				player.seek(motion.get_length() * step / 40)
				is_finite = is_finite and joints(player).all(func(at): return at.is_finite() and at.length() < 100)
			check(is_finite and errors(player).is_empty(), "%s: %s" % [model, errors(player)])


func test_a_still_bone_is_not_written_again_unless_something_has_moved_it():
	var player = await new_player()
	var skeleton = player.get_skeleton()
	var bones = range(skeleton.get_bone_count()).filter(func(bone): return bone not in spring_bones(player))
	player.seek(10)
	player.play()
	await frames(2)
	var before = bones.map(skeleton.get_bone_pose_rotation)
	await frames(1)
	var still = bones.filter(func(bone): return skeleton.get_bone_pose_rotation(bone) == before[bones.find(bone)])
	var finger = player.find_humanoid_bone("LeftLittleDistal")
	check(finger in still and player.find_humanoid_bone("LeftUpperArm") not in still)
	skeleton.set_bone_pose_rotation(finger, Quaternion(Vector3.UP, 1))
	await frames(1)
	near(skeleton.get_bone_pose_rotation(finger), before[bones.find(finger)], 1e-5)
