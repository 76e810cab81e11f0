extends "res://tests/support/case.gd"
## Runs: rendered
## Runs: rendered, godot-vrm

const MODES = ["ByMaterial", "ByMaterialAndAtlasTextures", "IntoSingleMesh"]


func _ready():
	var light = DirectionalLight3D.new()
	light.rotation = Vector3(-0.4, 0.3, 0)
	add_child(light)
	add_child(Camera3D.new())
	get_child(1).position = Vector3(0, 0.9, 1.4)


## The picture in mid-dance, and the renderer's count of draw calls.
func shoot(model, options, file):
	var scene = await open({"Motions": {"a": dancer(model, "dance.vmd", {}, {"Options": options})}})
	scene.seek(11.3)
	scene.get_player("a").set_expression("happy", 1)
	var image = await picture(file)
	image.convert(Image.FORMAT_RGB8)
	var draws = get_viewport().get_render_info(
		Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME
	)
	var count = meshes(scene.get_player("a")).filter(func(mesh): return mesh.mesh != null).size()
	scene.free()
	return {"image": image, "draws": draws, "meshes": count}


## The root mean square of the difference, of 255.
func difference(a, b):
	return a.image.compute_image_metrics(b.image, false).root_mean_squared


func test_combined_avatars_look_as_they_did():
	var plain = await shoot("avatar.vrm", {}, "None")
	for index in MODES.size():
		var combined = await shoot("avatar.vrm", {"MeshCombineMode": MODES[index]}, MODES[index])
		note(
			(
				"%s: %d draw calls of %d, difference %.2f"
				% [MODES[index], combined.draws, plain.draws, difference(plain, combined)]
			)
		)
		below(difference(plain, combined), [0.5, 1.5, 30][index], MODES[index])
		check(combined.meshes <= 3 and combined.draws <= plain.draws)


func test_an_avatar_of_many_rigid_parts_becomes_one_draw_call():
	if not corpus():
		return
	expect_log("no expression or blend shape named happy")
	var model = corpus() + "/vrm/debug_robot_vrm1.vrm"
	var plain = await shoot(model, {}, "robot")
	var single = await shoot(model, {"MeshCombineMode": "IntoSingleMesh"}, "robot single")
	note("%d draw calls of %d" % [single.draws, plain.draws])
	check(plain.draws >= 15 and single.draws <= 3)
	below(difference(plain, await shoot(model, {"MeshCombineMode": "ByMaterial"}, "robot by material")), 0.5)


func test_target_lists_take_things_off_and_the_result_is_cached():
	var cache = ModelCache.new()
	var cases = [
		[{"TargetMeshList": ["k*", "!kao"]}, ["Hair", "Outfit", "Skin"]],
		[{"TargetMaterialList": ["!Ou?fit", "!\\*", "!Hair"]}, ["Blush", "Features", "Iris", "Skin"]],
	]
	for case in cases:
		case[0].MeshCombineMode = "ByMaterial"
		var copies = []
		for copy in 2:
			cache.request(fixture("avatar.vrm"), case[0])
			await cache.request_finished
			add_child(cache.instantiate(fixture("avatar.vrm"), case[0]))
			copies.append(get_child(-1).find_children("Combined*", "", true, false).map(func(node): return node.mesh))
		var names = {}
		for mesh in copies[0]:
			for surface in mesh.get_surface_count():
				names[mesh.surface_get_material(surface).resource_name] = true
		names.sort()
		equal([names.keys(), copies[0]], [case[1], copies[1]])


func test_a_background_is_combined_where_it_stands():
	var images = []
	for options in [{}, {"MeshCombineMode": "ByMaterial"}]:
		var scene = await open({"BackGrounds": {"b": {"ModelFilePath": "stage.glb", "Options": options}}})
		images.append({"image": await picture("stage")})
		scene.free()
	below(difference(images[0], images[1]), 0.5)


func test_a_dancer_far_from_its_node_is_not_culled():
	var images = []
	for offset in [0, 40]:
		var options = {"Options": {"MeshCombineMode": "ByMaterial"}}
		var scene = await open({"Motions": {"a": dancer("avatar.vrm", "dance.vmd", {}, options)}})
		scene.seek(11.3)
		scene.position.x = -offset
		var skeleton = scene.get_player("a").get_skeleton()
		scene.get_player("a").process_mode = PROCESS_MODE_DISABLED
		for bone in skeleton.get_parentless_bones():
			var away = skeleton.global_basis.inverse() * Vector3(offset, 0, 0)
			skeleton.set_bone_pose_position(bone, skeleton.get_bone_pose_position(bone) + away)
		images.append({"image": await picture("moved %d" % offset)})
		scene.free()
	above(difference(images[0], {"image": await picture("empty")}), 5)
	below(difference(images[0], images[1]), 1)


func test_the_single_material_may_be_named_by_a_unity_shader():
	var cache = ModelCache.new()
	var modes = []
	for shader in ["Unlit/Texture", "Universal Render Pipeline/Lit"]:
		var options = {"MeshCombineMode": "IntoSingleMesh", "MeshMaterialOnSingleMesh": shader}
		cache.request(fixture("avatar.vrm"), options)
		await cache.request_finished
		add_child(cache.instantiate(fixture("avatar.vrm"), options))
		var mesh = get_child(-1).find_child("CombinedSkin", true, false).mesh
		var materials = range(mesh.get_surface_count()).map(mesh.surface_get_material)
		modes.append(materials.filter(func(material): return material.resource_name == "")[0].shading_mode)
	equal(modes, [BaseMaterial3D.SHADING_MODE_UNSHADED, BaseMaterial3D.SHADING_MODE_PER_PIXEL])


func test_a_real_avatar_survives_every_mode():
	if not corpus():
		return
	var model = corpus() + "/vrm/godette_vrm0.vrm"
	var plain = await shoot(model, {}, "real None")
	for index in MODES.size():
		var combined = await shoot(model, {"MeshCombineMode": MODES[index]}, "real " + MODES[index])
		note("%d draw calls of %d, difference %.2f" % [combined.draws, plain.draws, difference(plain, combined)])
		below(difference(plain, combined), [0.5, 1.5, 30][index], MODES[index])


func test_tiled_textures_stay_tiled():
	var root = Node3D.new()
	for index in 3:
		var image = Image.create_empty(16, 16, false, Image.FORMAT_RGB8)
		image.fill_rect(Rect2i(0, 0, 8, 16), [Color.RED, Color.GREEN, Color.BLUE][index])
		var material = StandardMaterial3D.new()
		material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
		material.cull_mode = BaseMaterial3D.CULL_DISABLED
		material.albedo_texture = ImageTexture.create_from_image(image)
		material.uv1_scale = Vector3.ONE * (3 if index == 1 else 1)
		var arrays = QuadMesh.new().get_mesh_arrays()
		var uvs = Array(arrays[Mesh.ARRAY_TEX_UV]).map(func(uv): return uv * (4 if index == 2 else 1))
		arrays[Mesh.ARRAY_TEX_UV] = PackedVector2Array(uvs)
		var quad = MeshInstance3D.new()
		quad.mesh = ArrayMesh.new()
		quad.mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
		quad.mesh.surface_set_material(0, material)
		quad.position = Vector3(index - 1, 0.9, 0)
		root.add_child(quad)
	var document = GLTFDocument.new()
	var state = GLTFState.new()
	document.append_from_scene(root, state)
	var path = write("tiles.glb", document.generate_buffer(state))
	root.free()
	var images = []
	for mode in ["None"] + MODES:
		var scene = await open({"BackGrounds": {"b": {"ModelFilePath": path, "Options": {"MeshCombineMode": mode}}}})
		images.append({"image": await picture("tiles " + mode)})
		scene.free()
		# An atlas cell's edge is clamped, where the texture's own wraps round.
		below(difference(images[0], images[-1]), 8, mode)
	above(difference(images[0], {"image": await picture("empty")}), 30)
