extends "res://tests/support/case.gd"
## Runs: built-in
## Runs: godot-vrm

const Glb = preload("res://tests/support/glb.gd")

var _count = 0


func player_of(glb, motion = "dance.vmd"):
	_count += 1
	return await new_player(write("%d.vrm" % _count, glb.bytes()), motion)


func problems_of(glb):
	_count += 1
	return await open({"Motions": {"a": dancer(write("%d.vrm" % _count, glb.bytes()), [])}})


func face(glb):
	return glb.json.meshes[1]


## The indices of the face's shapes that show.
func shown(player):
	var mesh = meshes(player).filter(func(own): return own.get_blend_shape_count() > 0)[0]
	return range(mesh.get_blend_shape_count()).filter(func(shape): return mesh.get_blend_shape_value(shape) > 0.5)


func a_name_too_few(glb):
	face(glb).erase("extras")
	face(glb).primitives[0].extras.targetNames.pop_back()


func names_inside_the_targets(glb):
	var names = face(glb).extras.targetNames
	face(glb).erase("extras")
	glb.json.extensions.VRM.blendShapeMaster.blendShapeGroups.clear()
	for primitive in face(glb).primitives:
		primitive.erase("extras")
		for index in names.size():
			primitive.targets[index].extra = {"name": names[index]}


func a_first_surface_without_shapes(glb):
	var plain = face(glb).primitives[0].duplicate()
	plain.erase("targets")
	plain.erase("extras")
	face(glb).primitives.push_front(plain)


func unknown_presets(glb):
	for owner_of_names in [face(glb)] + face(glb).primitives:
		owner_of_names.erase("extras")
	for group in glb.json.extensions.VRM.blendShapeMaster.blendShapeGroups:
		group.merge({"name": group.presetName.to_upper(), "presetName": "unknown"}, true)


func bones_with_humanoid_names(glb):
	glb.json.nodes[glb.named("hidari_osage_1")].name = "Hips"
	glb.json.nodes[glb.bone("spine")].name = "Chest"
	glb.node(0, {"name": "Head", "mesh": glb.mesh(QuadMesh.new(), 0)})


func quantized_normals(glb):
	var attributes = glb.json.meshes[0].primitives[0].attributes
	var normals = PackedInt32Array()
	normals.resize(glb.json.accessors[attributes.NORMAL].count)
	normals.fill(127 << 8)
	var entry = {"bufferView": glb.view(normals.to_byte_array()), "componentType": 5120, "normalized": true}
	attributes.NORMAL = glb.push("accessors", entry.merged({"type": "VEC3", "count": normals.size()}))
	glb.json.bufferViews[-1].byteStride = 4
	glb.json.extensionsRequired = ["KHR_mesh_quantization"]


func test_odd_files_dance_and_pull_faces_like_the_plain_one():
	var vmd = Vmd.new().bone("頭", 0, Vector3.ZERO, Quaternion(Vector3.UP, 0.5)).morph("あ", 0, 1).morph("まばたき", 0, 1)
	var plain = await new_player("avatar_vrm0.vrm", vmd.motion())
	plain.seek(0)
	equal(shown(plain).size(), 2)
	for edit in [
		a_name_too_few,
		names_inside_the_targets,
		a_first_surface_without_shapes,
		unknown_presets,
		bones_with_humanoid_names,
		quantized_normals,
	]:
		var glb = Glb.new(fixture("avatar_vrm0.vrm"))
		edit.call(glb)
		var player = await player_of(glb, vmd.motion())
		player.seek(0)
		near(joints(player), joints(plain), 1e-4, edit.get_method())
		equal(shown(player), shown(plain), edit.get_method())
		equal(player.get_parent().get("vrm_meta") != null, "godot-vrm" in mode, edit.get_method())


func test_compressed_meshes_are_named():
	for extension in ["EXT_meshopt_compression", "KHR_draco_mesh_compression"]:
		expect_log(extension)
		var glb = Glb.new(fixture("avatar.vrm"))
		glb.json.extensionsRequired = [extension]
		has_problem(await problems_of(glb), ["error", ".vrm", extension, "export it again without"])


func is_toon(player):
	return meshes(player).filter(func(mesh): return mesh.name == "karada")[0].get_active_material(0) is ShaderMaterial


func test_an_unusable_collider_or_bind_costs_nothing_else():
	expect_log("there is no materials[")
	var plain = await new_player()
	var glb = Glb.new(fixture("avatar.vrm"))
	glb.json.extensions.VRMC_springBone.colliders += [{"node": -1, "shape": {"sphere": {}}}, {"node": 1, "shape": {}}]
	var bind = {"material": 1e30, "type": "color", "targetValue": [1, 0, 0, 1]}
	glb.json.extensions.VRMC_vrm.expressions.preset.aa.materialColorBinds = [bind]
	var player = await player_of(glb)
	for own in [plain, player]:
		own.seek(13.1)
	near(spring_tips(player), spring_tips(plain), 1e-4)


func test_a_material_that_godot_vrm_cannot_convert_gets_odoris_shader():
	for text in ["SCRIPT ERROR", "could not convert materials[0]"] if "godot-vrm" in mode else []:
		expect_log(text)
	var bare = Glb.new(fixture("avatar_vrm0.vrm"))
	bare.json.extensions.VRM.materialProperties[0].erase("floatProperties")
	var short = Glb.new(fixture("avatar_vrm0.vrm"))
	short.json.extensions.VRM.materialProperties.pop_back()
	for glb in [bare, short]:
		var scene = await problems_of(glb)
		check(is_toon(scene.get_player("a")))
		if "godot-vrm" in mode:
			has_problem(scene, ["warning", ".vrm", "godot-vrm failed", "materials[0]"])


func test_a_texture_that_cannot_be_shown_is_named():
	for text in ["left blank", "read beyond end of data", "ERR_FILE_CORRUPT", "Ref<Image>()", "image.is_null()"]:
		expect_log(text)
	expect_log("Couldn't load image index")
	var cut = Glb.new(fixture("avatar.vrm"))
	var image = int(cut.json.textures[cut.texture([Color.RED])].source)
	cut.json.bufferViews[-1].byteLength = 40
	var bare = Glb.new(fixture("avatar.vrm"))
	var texture = bare.push("textures", {})
	for case in [[cut, "images[%d]" % image], [bare, "textures[%d]" % texture]]:
		var scene = await problems_of(case[0])
		has_problem(scene, ["error", ".vrm", case[1], "left blank"])
		check(is_toon(scene.get_player("a")))


func centers(player):
	var rigid = meshes(player).filter(func(mesh): return mesh.skin == null)
	rigid.sort_custom(func(a, b): return a.name.trim_suffix("_") < b.name.trim_suffix("_"))
	return rigid.map(func(mesh): return mesh.global_transform * mesh.get_aabb().get_center())


func test_the_corpus_odd_avatars_dance_with_their_rigid_parts():
	if not corpus():
		return
	for file in ["armature_transform.vrm", "bone_child_mesh.vrm"]:
		set_setting("odori/loading/use_godot_vrm", true)
		var player = await new_player(corpus() + "/odd/" + file)
		set_setting("odori/loading/use_godot_vrm", false)
		var built_in = await new_player(corpus() + "/odd/" + file)
		var at_rest = centers(player)
		player.seek(20)
		built_in.seek(20)
		await frames(2)
		above(smallest(range(at_rest.size()).map(func(at): return at_rest[at].distance_to(centers(player)[at]))), 0.01)
		near(centers(player) + joints(player), centers(built_in) + joints(built_in), 1e-3, file)
		equal([errors(player), player.get_parent().get("vrm_meta") != null], [[], "godot-vrm" in mode], file)


## Puts the skeleton under a scaled and raised node, with every joint where it was.
func scale_armature(glb, factor):
	glb.json.nodes[0].translation[1] -= 0.3
	var shrink = func(values): return values.map(func(value): return value / factor)
	for entry in glb.json.nodes.filter(func(own): return "translation" in own):
		entry.translation = shrink.call(entry.translation)
	for collider in glb.json.extensions.VRMC_springBone.colliders:
		var shape = collider.shape.values()[0]
		for key in shape:
			shape[key] = shape[key] / factor if key == "radius" else shrink.call(shape[key])
	glb.json.scenes[0].nodes.erase(0.0)
	glb.node(null, {"name": "Armature", "scale": [factor, factor, factor], "translation": [0, 0.3, 0], "children": [0]})


func hair_after_a_turn(glb):
	var player = await player_of(glb)
	# Only the bones are scaled, and the skin would decide the contacts.
	player.keep_contacts = false
	player.clock_mode = VmdPlayer.CLOCK_MANUAL
	player.seek(20)
	player.play()
	for step in 40:
		player.advance(1.0 / 60)
	return player


func test_hair_sways_alike_under_any_scale_and_with_meshes_on_its_nodes():
	var plain = await hair_after_a_turn(Glb.new(fixture("avatar.vrm")))
	above(largest(sway(plain).map(func(rotation): return rotation.get_angle())), 0.1)
	for factor in [0.01, 20.0]:
		var glb = Glb.new(fixture("avatar.vrm"))
		scale_armature(glb, factor)
		near(spring_tips(await hair_after_a_turn(glb)), spring_tips(plain), 0.003, "scaled by %s" % factor)

	var old = Glb.new(fixture("avatar_vrm0.vrm"))
	plain = await hair_after_a_turn(old)
	old.json.nodes[old.named("hidari_osage_1")].mesh = old.mesh(QuadMesh.new(), 0)
	near(spring_tips(await hair_after_a_turn(old)), spring_tips(plain), 0.003, "a bead on the hair")


func test_a_files_angle_limits_and_extended_colliders_hold_the_hair():
	var glb = Glb.new(fixture("avatar_rotated.vrm"))
	var springs = glb.json.extensions.VRMC_springBone
	for spring in springs.springs:
		for spring_joint in spring.joints:
			spring_joint.extensions = {"VRMC_springBone_limit": {"limit": {"cone": {"angle": 0.05}}}}
	var angles = sway(await hair_after_a_turn(glb)).map(func(own): return own.angle_to(Quaternion.IDENTITY))
	near(largest(angles), 0.05, 0.005)

	glb = Glb.new(fixture("avatar.vrm"))
	springs = glb.json.extensions.VRMC_springBone
	var shelf = {"plane": {"offset": [0, 0.05, 0], "normal": [0, 1, 0]}}
	var extension = {"VRMC_springBone_extended_collider": {"shape": shelf}}
	springs.colliders = [{"node": glb.bone("head"), "shape": {"sphere": {"radius": 0}}, "extensions": extension}]
	springs.colliderGroups = [{"colliders": [0]}]
	for spring in springs.springs:
		spring.colliderGroups = [0]
	var player = await hair_after_a_turn(glb)
	var to_head = world_pose(player, "Head").origin
	var up = turn(player, "Head") * Vector3.UP
	above(smallest(spring_tips(player).map(func(tip): return up.dot(tip - to_head))), 0.03, "the hair lies on the plane")


## Adds a node beside the left arm or forearm, with the same rest.
func add_constrained(glb, node_name, beside, kind, constraint):
	var twin = glb.json.nodes[glb.bone(beside)]
	var extensions = {"VRMC_node_constraint": {"specVersion": "1.0", "constraint": {kind: constraint}}}
	var entry = {"name": node_name, "translation": twin.translation, "rotation": twin.rotation, "extensions": extensions}
	glb.json.extensionsUsed.append("VRMC_node_constraint")
	return glb.node(glb.parent_of(glb.bone(beside)), entry)


func with_sleeves():
	var glb = Glb.new(fixture("avatar.vrm"))
	var forearm = glb.bone("leftLowerArm")
	add_constrained(glb, "copy", "leftUpperArm", "rotation", {"source": glb.bone("leftUpperArm")})
	add_constrained(glb, "aim", "leftUpperArm", "aim", {"source": forearm, "aimAxis": "PositiveX"})
	add_constrained(glb, "roll", "leftLowerArm", "roll", {"source": forearm, "rollAxis": "X"})
	return glb


## Reads the pose as it is drawn, after the modifiers.
func check_sleeves(player, what):
	var skeleton = player.get_skeleton()
	var turns = {}
	var read = func():
		for bone in ["copy", "aim", "roll"]:
			var index = skeleton.find_bone(bone)
			var change = skeleton.get_bone_global_pose(index) * skeleton.get_bone_global_rest(index).affine_inverse()
			turns[bone] = change.basis.get_rotation_quaternion()
		turns.arm = turn(player, "LeftUpperArm")
		turns.bend = turns.arm.inverse() * turn(player, "LeftLowerArm")
		turns.along = (joint(player, "LeftLowerArm") - joint(player, "LeftUpperArm")).normalized()
	skeleton.skeleton_updated.connect(read)
	player.play()
	player.seek(20)
	await frames(3)
	skeleton.skeleton_updated.disconnect(read)
	above(turns.arm.angle_to(Quaternion.IDENTITY), 0.3)
	near(turns.copy, turns.arm, 0.01, "rotation " + what)
	near(turns.aim * Vector3.RIGHT, turns.along, 0.01, "aim " + what)
	near(turns.roll, turns.arm * Quaternion(turns.bend.x, 0, 0, turns.bend.w).normalized(), 0.01, "roll " + what)


func test_constraints_follow_the_dance_and_the_users_modifiers():
	var player = await player_of(with_sleeves())
	await check_sleeves(player, "in the dance")
	var skeleton = player.get_skeleton()
	var modifier = SkeletonModifier3D.new()
	var arm = player.find_humanoid_bone("LeftUpperArm")
	modifier.modification_processed.connect(func(): skeleton.set_bone_pose_rotation(arm, Quaternion(Vector3.UP, 1)))
	skeleton.add_child(modifier)
	await check_sleeves(player, "after a modifier")


## Loads a VRM 1.0 with godot-vrm alone, as its own importer does.
func by_godot_vrm(path):
	var extensions = ["vrm", "node_constraint"].map(func(own): return load("res://addons/vrm/1.0/VRMC_%s.gd" % own).new())
	extensions.reverse()
	for extension in extensions:
		GLTFDocument.register_gltf_document_extension(extension, true)
	var state = GLTFState.new()
	for key in ["head_hiding_method", "first_person_layers", "third_person_layers"]:
		state.set_additional_data("vrm/" + key, 0)
	state.set_additional_data("vrm/already_processed", null)
	var document = GLTFDocument.new()
	document.append_from_file(path, state)
	var avatar = document.generate_scene(state)
	extensions.map(GLTFDocument.unregister_gltf_document_extension)
	return avatar


func test_constraints_are_odoris_alone_even_on_godot_vrms_own_import():
	var glb = with_sleeves()
	check(not (await player_of(glb)).get_parent().has_node("BoneNodeConstraintApplier"))
	if "godot-vrm" not in mode:
		return
	glb.json.extensions.VRMC_vrm.expressions = {}
	var avatar = by_godot_vrm(write("alone.vrm", glb.bytes()))
	var player = VmdPlayer.new()
	player.motion = DanceMotion.load_from_file(fixture("dance.vmd"))
	avatar.add_child(player)
	add_child(avatar)
	await check_sleeves(player, "from its nodes")
	var applier = avatar.get_node("BoneNodeConstraintApplier")
	equal([applier.is_processing(), applier.internal_modifier_node.active], [false, false])
	player.stop()
	equal([applier.is_processing(), applier.internal_modifier_node.active], [true, true])


func test_a_constraint_that_cannot_run_is_a_warning():
	expect_log("are ignored: first, second")
	expect_log("its constraint is ignored")
	var glb = Glb.new(fixture("avatar.vrm"))
	var first = add_constrained(glb, "first", "leftUpperArm", "rotation", {"source": glb.json.nodes.size() + 1})
	add_constrained(glb, "second", "leftUpperArm", "rotation", {"source": first})
	var bad = add_constrained(glb, "bad", "leftUpperArm", "aim", {"source": 9999, "aimAxis": "PositiveX"})
	var scene = await problems_of(glb)
	has_problem(scene, ["warning", "loop", "first, second"])
	has_problem(scene, ["warning", "nodes[%d]" % bad, "its source is not a node"])


func test_a_saved_avatar_keeps_its_face_springs_and_constraints():
	var player = await player_of(with_sleeves())
	player.owner = player.get_parent()
	var packed = PackedScene.new()
	packed.pack(player.get_parent())
	ResourceSaver.save(packed, scratch + "/saved.tscn")
	add_child(ResourceLoader.load(scratch + "/saved.tscn", "", ResourceLoader.CACHE_MODE_IGNORE).instantiate())
	var saved = get_child(-1).get_child(-1)
	equal(saved.get_expression_names(), player.get_expression_names())
	for own in [player, saved]:
		own.seek(13.1)
	equal(shapes(saved), shapes(player))
	near(spring_tips(saved), spring_tips(player), 1e-4)
	above(largest(sway(saved).map(func(rotation): return rotation.get_angle())), 0.01)
	await check_sleeves(saved, "once saved")


func test_a_renamed_face_still_moves():
	var plain = await new_player()
	var avatar = plain.get_parent().duplicate()
	for mesh in avatar.find_children("*", "MeshInstance3D", true, false):
		mesh.name += "_renamed"
	add_child(avatar)
	var renamed = avatar.get_child(-1)
	for own in [plain, renamed]:
		own.set_expression("aa", 1.0)
		own.seek(13.1)
	check(not shown(plain).is_empty())
	equal(shown(renamed), shown(plain))
