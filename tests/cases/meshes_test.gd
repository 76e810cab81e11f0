extends "res://tests/support/case.gd"
## Odori reads an avatar's meshes itself, and merges their skins. Godot's own importer says what is right.

const Glb = preload("res://tests/support/glb.gd")
const GENERATE_TANGENTS = 8


func test_a_generated_avatar_is_what_godot_would_make():
	for file in ["avatar.vrm", "avatar_rotated.vrm", "avatar_heavy.vrm"]:
		await compare(fixture(file))


func test_real_avatars_are_what_godot_would_make():
	if not corpus():
		return
	for file in ["godette_vrm0", "cool_loops_vrm0", "crimsom_vrm0", "cryptovoxels_vrm0", "samplebot_vrm1"]:
		await compare(corpus() + "/vrm/%s.vrm" % file)


func test_colours_second_uvs_and_unindexed_triangles_are_kept():
	var glb = Glb.new(fixture("avatar.vrm"))
	var primitive = glb.json.meshes[0].primitives[0]
	primitive.attributes.COLOR_0 = primitive.attributes.NORMAL
	primitive.attributes.TEXCOORD_1 = primitive.attributes.TEXCOORD_0
	primitive = glb.json.meshes[0].primitives[1]
	primitive.erase("indices")
	for accessor in primitive.attributes.values():
		glb.json.accessors[accessor].count = 30
	await compare(write("odd.vrm", glb.bytes()))


func test_twelve_skins_become_one():
	var joint_counts = Glb.new(fixture("avatar_heavy.vrm")).json.skins.map(func(skin): return skin.joints.size())
	var player = await new_player("avatar_heavy.vrm")
	var skins = {}
	for instance in meshes(player):
		skins[instance.skin] = true
	equal([joint_counts.size(), meshes(player).size(), skins.size()], [12, 12, 1])
	below(skins.keys()[0].get_bind_count(), player.get_skeleton().get_bone_count())


func test_combined_meshes_share_one_skin():
	var entry = dancer("avatar_heavy.vrm", "dance.vmd", {}, {"Options": {"MeshCombineMode": "ByMaterial"}})
	var scene = await open({"Motions": {"a": entry}})
	var references = meshes(scene.get_player("a")).map(func(instance): return instance.get_skin_reference())
	var skins = references.filter(is_instance_valid).map(func(reference): return reference.get_skin())
	above(skins.size(), 1)
	equal(skins.count(skins[0]), skins.size())


func test_a_bone_that_two_skins_bind_differently_keeps_both_binds():
	var glb = Glb.new(fixture("avatar_heavy.vrm"))
	var view = glb.json.bufferViews[glb.json.accessors[glb.json.skins[2].inverseBindMatrices].bufferView]
	for offset in range(view.byteOffset + 48, view.byteOffset + view.byteLength, 64):
		glb.binary.encode_float(offset, glb.binary.decode_float(offset) + 0.5)
	await compare(write("shifted.vrm", glb.bytes()))


func test_a_mesh_that_two_skins_share_keeps_its_joints():
	var glb = Glb.new(fixture("avatar_heavy.vrm"))
	glb.node(null, {"name": "twin", "mesh": 2, "skin": 0})
	await compare(write("twin.vrm", glb.bytes()))


func compare(path):
	set_setting("odori/loading/use_godot_vrm", false)
	var document = GLTFDocument.new()
	var state = GLTFState.new()
	document.append_from_buffer(FileAccess.get_file_as_bytes(path), "", state, GENERATE_TANGENTS)
	var plain = document.generate_scene(state)
	var player = await new_player(path, null)
	var theirs = plain.find_children("*", "MeshInstance3D", true, false)
	equal(meshes(player).size(), theirs.size(), path)
	for expected in theirs:
		var found = player.get_parent().find_child(expected.name, true, false)
		equal(found.mesh.get_surface_count(), expected.mesh.get_surface_count(), path)
		equal(found.mesh.get_blend_shape_count(), expected.mesh.get_blend_shape_count(), path)
		for surface in expected.mesh.get_surface_count():
			compare_surface(found, expected, surface, "%s: %s %d" % [path.get_file(), expected.name, surface])
	plain.free()


func compare_surface(found, expected, surface, what):
	var ours = found.mesh.surface_get_arrays(surface)
	var theirs = expected.mesh.surface_get_arrays(surface)
	for kind in [Mesh.ARRAY_VERTEX, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_TEX_UV2, Mesh.ARRAY_COLOR, Mesh.ARRAY_INDEX]:
		check(ours[kind] == theirs[kind], "%s: array %d" % [what, kind])
	for kind in [Mesh.ARRAY_NORMAL, Mesh.ARRAY_WEIGHTS]:
		near(Array(ours[kind]), Array(theirs[kind]), 2e-4, "%s: array %d" % [what, kind])
	if theirs[Mesh.ARRAY_TEX_UV] != null:
		# Where a triangle's UVs have no area, its tangent is arbitrary.
		var lanes = range(ours[Mesh.ARRAY_TANGENT].size())
		var odd = lanes.filter(
			func(at): return absf(ours[Mesh.ARRAY_TANGENT][at] - theirs[Mesh.ARRAY_TANGENT][at]) > 0.01
		)
		below(odd.size(), 0.02 * lanes.size(), what + ": tangents")

	var has_same_bind = func(at):
		var bind = bind_of(found, ours[Mesh.ARRAY_BONES][at])
		return theirs[Mesh.ARRAY_WEIGHTS][at] == 0 or bind == bind_of(expected, theirs[Mesh.ARRAY_BONES][at])
	check(range(ours[Mesh.ARRAY_BONES].size()).all(has_same_bind), what + ": binds")

	var our_shapes = found.mesh.surface_get_blend_shape_arrays(surface)
	var their_shapes = expected.mesh.surface_get_blend_shape_arrays(surface)
	for shape in their_shapes.size():
		for kind in [Mesh.ARRAY_VERTEX, Mesh.ARRAY_NORMAL]:
			near(Array(our_shapes[shape][kind]), Array(their_shapes[shape][kind]), 2e-4, "%s: shape %d" % [what, shape])


func bind_of(instance, bind):
	var skeleton = instance.get_node(instance.skeleton)
	return [skeleton.get_bone_name(instance.skin.get_bind_bone(bind)), instance.skin.get_bind_pose(bind)]
