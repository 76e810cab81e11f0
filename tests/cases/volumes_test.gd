extends "res://tests/support/case.gd"
## Runs: godot physics
## Runs: jolt


func fixture(file):
	return "res://sample/" + file if "jolt" in mode else super(file)


func with_volumes(properties = {}):
	var player = await new_player()
	var volumes = HitVolumes.new()
	for property in properties:
		volumes.set(property, properties[property])
	player.add_child(volumes)
	player.seek(0)
	await frames(3)
	return volumes


func ball(body, at):
	body.add_child(CollisionShape3D.new())
	body.get_child(0).shape = SphereShape3D.new()
	body.get_child(0).shape.radius = 0.05
	body.position = at
	return body


func test_spheres_hold_the_body_and_follow_the_pose():
	var volumes = await with_volumes({"mode": HitVolumes.MODE_OFF})
	var player = volumes.get_parent()
	check(not volumes.is_physics_processing() and volumes.get_child_count(true) == 0, "off costs nothing")
	player.get_parent().scale = Vector3.ONE * 2
	for seconds in [0, 10, 21]:
		player.seek(seconds)
		for pair in [
			["Body", "Head"], ["Body", "LeftFoot"], ["Upper", "RightHand"], ["Middle", "Hips"], ["Lower", "LeftToes"]
		]:
			var sphere = volumes.get_sphere(pair[0])
			below(sphere.center.distance_to(joint(player, pair[1])), sphere.radius, str(pair))
		var shin = volumes.get_sphere("LeftLowerLeg")
		var ends = [joint(player, "LeftLowerLeg"), joint(player, "LeftFoot")]
		near(shin.center, ends[0].lerp(ends[1], 0.5), 0.1)
		near(shin.radius, ends[0].distance_to(ends[1]) / 2, 0.1)
	equal(volumes.get_sphere("Tail"), {})


func test_touches_name_both_dancers_and_never_the_dancer_itself():
	var own = await with_volumes({"parts": PackedStringArray(["Bones", "Body"])})
	var avatar = own.get_parent().get_parent()
	own.get_parent().get_grip("RightHand").add_child(ball(Area3D.new(), Vector3.ZERO))
	await frames(3)
	equal(own.get_touches(), [])
	own.parts = ["Head"]
	var other = await with_volumes({"parts": PackedStringArray(["Upper"]), "mode": HitVolumes.MODE_OFF})
	var started = record(own.touch_started)
	var ended = record(own.touch_ended)
	other.mode = HitVolumes.MODE_AREAS
	await frames(4)
	for each in [own, other]:
		each.get_parent().play()
	await frames(120)
	own.overlay = true
	await frames(5)
	equal([started.size(), ended.size(), own.get_touches()], [1, 0, started[0]])
	var touch = started[0][0]
	equal(
		[touch.dancer, touch.part, touch.other_dancer, touch.other_part],
		[avatar, &"Head", other.get_parent().get_parent(), &"Upper"]
	)
	touch.other_dancer.free()
	await frames(3)
	equal([ended.size(), ended[0][0].other_part, own.get_touches()], [1, &"Upper", []])


func test_solid_spheres_push_things_and_are_not_the_dancers_ground():
	var volumes = await with_volumes({"mode": HitVolumes.MODE_SOLID})
	var player = volumes.get_parent()
	var crate = ball(RigidBody3D.new(), Vector3(0, 0.7, 1))
	crate.gravity_scale = 0
	add_child(crate)
	var height = joint(player, "Hips").y
	player.ground_enabled = true
	await frames(3)
	near(joint(player, "Hips").y, height, 1e-4)
	player.motion = DanceMotion.load_from_file(fixture("moves/walk.vmd"))
	player.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
	player.loop = true
	player.play()
	await frames(100)
	above(crate.position.distance_to(Vector3(0, 0.7, 1)), 0.3)


func test_spheres_follow_a_modifier_and_a_seek_of_the_bones_that_it_leaves():
	var volumes = await with_volumes({"parts": ["RightHand", "LeftFoot"]})
	var player = volumes.get_parent()
	var before = volumes.get_sphere("RightHand").center
	var target = Node3D.new()
	target.position = Vector3(0, 5, 0)
	add_child(target)
	var aim = LookAtModifier3D.new()
	player.get_skeleton().add_child(aim)
	aim.bone = player.find_humanoid_bone("RightUpperArm")
	aim.forward_axis = SkeletonModifier3D.BONE_AXIS_MINUS_X
	aim.target_node = aim.get_path_to(target)
	var grip = player.get_grip("RightHand")
	await frames(5)
	var sphere = volumes.get_sphere("RightHand")
	above(sphere.center.y, before.y + 0.4)
	near(sphere.center, grip.global_position, sphere.radius)
	near(volumes.find_child("RightHand", false, false).global_position, sphere.center, 1e-4)
	player.seek(10)
	sphere = volumes.get_sphere("LeftFoot")
	near(sphere.center, joint(player, "LeftFoot"), sphere.radius)


func test_spheres_fall_with_a_ragdoll():
	var volumes = await with_volumes()
	var player = volumes.get_parent()
	var simulator = PhysicalBoneSimulator3D.new()
	player.get_skeleton().add_child(simulator)
	var hips = ball(PhysicalBone3D.new(), Vector3.ZERO)
	hips.set("bone_name", player.get_skeleton().get_bone_name(player.find_humanoid_bone("Hips")))
	simulator.add_child(hips)
	await frames(3)
	simulator.physical_bones_start_simulation()
	await frames(45)
	var sphere = volumes.get_sphere("Body")
	below(hips.global_position.y, -1)
	near(sphere.center, hips.global_position, sphere.radius)
	equal(volumes.get_touches(), [], "its own bones do not hit it")
