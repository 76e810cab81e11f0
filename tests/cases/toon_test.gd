extends "res://tests/support/studio.gd"
## Runs: rendered
## Runs: rendered, mobile
## Runs: rendered, forward_plus

const LIT = Vector3(0.5, 0.3, 0.1)
const SHADE = Vector3(0.1, 0.15, 0.3)
const BASE = {"baseColorFactor": [0.5, 0.3, 0.1, 1]}
const TOON = {"shadeColorFactor": [0.1, 0.15, 0.3]}
const MIDDLE = Vector2.ZERO
const LEFT = Vector2(-0.5, 0)
const RIGHT = Vector2(0.5, 0)
const WHITE = Vector3.ONE
const RED = Vector3(1, 0, 0)
const GREEN = Vector3(0, 1, 0)
const BLUE = Vector3(0, 0, 1)
const STRIPES = [Color.RED, Color.GREEN, Color.BLUE, Color.WHITE]


func set_ambient(energy):
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color.WHITE
	camera.environment.ambient_light_energy = energy


func ball():
	var sphere = SphereMesh.new()
	sphere.radius = 0.5
	return sphere


func test_the_ramp_follows_toony_shift_and_the_shift_texture():
	var glb = blank()
	var shift = {"index": glb.texture([Color.BLACK, Color.RED]), "scale": -0.4}
	add_toon(glb, BASE, TOON.merged({"shadingToonyFactor": 0.5, "shadingShiftFactor": 0.2, "shadingShiftTexture": shift}))
	await put(glb)
	for case in [[1.0, 1.0, 1.0], [0.1, 0.8, 0.4], [-0.4, 0.3, 0.0], [-1.0, 0.0, 0.0]]:
		aim_sun(case[0])
		await sees(LEFT, SHADE.lerp(LIT, case[1]), "at a cosine of %s" % case[0])
		await sees(RIGHT, SHADE.lerp(LIT, case[2]), "shifted, at a cosine of %s" % case[0])


func test_lights_and_ambient_add_up_with_shadows_on_and_off():
	var glb = blank()
	add_toon(glb, BASE, TOON, {"emissiveFactor": [0, 0, 0.1]})
	await put(glb)
	set_ambient(0.3)
	sun.light_energy = 0.5
	var back = DirectionalLight3D.new()
	back.light_color = Color(1, 0, 1)
	back.light_energy = 0.4
	back.rotation.y = 2.5
	viewport.add_child(back)
	var total = 0.8 * LIT + 0.4 * Vector3(1, 0, 1) * SHADE + 0.1 * BLUE
	for shadows in [[false, false], [true, false], [true, true]]:
		sun.shadow_enabled = shadows[0]
		back.shadow_enabled = shadows[1]
		await sees(MIDDLE, total, "shadows %s" % [shadows])
	back.free()
	sun.shadow_enabled = false
	var lamp = OmniLight3D.new()
	lamp.position.z = 2
	lamp.omni_range = 100
	viewport.add_child(lamp)
	await sees(MIDDLE, 1.3 * LIT + 0.1 * BLUE, "a lamp at 2 m gives half its energy")


func test_shadows_do_not_brighten_a_tone_mapped_picture():
	var glb = blank()
	add_toon(glb, BASE, TOON)
	await put(glb)
	set_ambient(0.4)
	camera.environment.tonemap_mode = Environment.TONE_MAPPER_FILMIC
	for settings in [{}, {"tonemap_white": 4}, {"tonemap_exposure": 0.5}, {"adjustment_enabled": true}]:
		for property in settings:
			camera.environment.set(property, settings[property])
		sun.shadow_enabled = false
		var without = (await pixel(MIDDLE)).srgb_to_linear()
		sun.shadow_enabled = true
		await sees(MIDDLE, Vector3(without.r, without.g, without.b), str(settings))


func test_a_shadow_shows_the_shade_colour_under_a_sky():
	var glb = blank()
	add_toon(glb, BASE, TOON)
	await put(glb)
	var sky_image = Image.create_empty(4, 2, false, Image.FORMAT_RGB8)
	sky_image.fill(Color(0.3, 0.3, 0.3).linear_to_srgb())
	camera.environment.sky = Sky.new()
	camera.environment.sky.sky_material = PanoramaSkyMaterial.new()
	camera.environment.sky.sky_material.panorama = ImageTexture.create_from_image(sky_image)
	camera.environment.background_mode = Environment.BG_SKY
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_BG
	var caster = MeshInstance3D.new()
	caster.mesh = BoxMesh.new()
	caster.position = Vector3(0.6, 0, 1.5)
	caster.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	viewport.add_child(caster)
	sun.shadow_enabled = true
	await frames(5)
	await sees(LEFT, 1.3 * LIT, "in the sun")
	await sees(RIGHT, SHADE + 0.3 * LIT, "in the shadow")


func test_textures_multiply_their_colours_and_a_normal_map_tilts_the_surface():
	var glb = blank()
	var half = Color(0.5, 0.5, 0.5).linear_to_srgb()
	var more = {
		"normalTexture": {"index": glb.texture([Color(0.1, 0.5, 0.8), Color(0.9, 0.5, 0.8)])},
		"emissiveTexture": {"index": glb.texture([Color.BLUE])},
		"emissiveFactor": [0.1, 0.1, 0.1],
		"extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 3}},
	}
	var shade = {"shadeMultiplyTexture": {"index": glb.texture([Color.GREEN])}}
	add_toon(glb, BASE.merged({"baseColorTexture": {"index": glb.texture([half])}}), TOON.merged(shade), more)
	await put(glb)
	aim_sun(0)
	await sees(RIGHT, 0.5 * LIT + 0.3 * BLUE, "tilted to the sun")
	await sees(LEFT, GREEN * SHADE + 0.3 * BLUE, "tilted away")

	glb = blank()
	add_toon(glb, BASE, TOON, {"normalTexture": {"index": glb.texture([Color(0.5, 0.1, 0.8), Color(0.5, 0.9, 0.8)])}})
	await put(glb)
	sun.rotation = Vector3(-PI / 2, 0, 0)
	await sees(RIGHT, LIT, "green points up")
	await sees(LEFT, SHADE)


func test_matcap_and_rim_follow_the_view_and_take_their_share_of_the_light():
	var glb = blank()
	var mtoon = {
		"matcapTexture": {"index": glb.texture([Color.RED, Color.GREEN])},
		"matcapFactor": [0.4, 0.4, 0.4],
		"parametricRimColorFactor": [0, 0, 1],
		"parametricRimFresnelPowerFactor": 2,
		"parametricRimLiftFactor": 0.4,
		"rimMultiplyTexture": {"index": glb.texture([Color(1, 0.5, 1).linear_to_srgb()])},
		"rimLightingMixFactor": 0.5,
	}
	add_toon(glb, {"baseColorFactor": [0, 0, 0, 1]}, mtoon, {}, ball())
	await put(glb)
	# A long lens, since the renderers differ in the view direction of an orthogonal camera.
	camera.position.z = 100
	camera.set_perspective(rad_to_deg(2 * atan(0.01)), 90, 110)
	sun.light_energy = 0.3
	set_ambient(0.2)
	var rim = pow(1 - 0.8 + 0.4, 2) * BLUE
	await sees(Vector2(-0.3, 0), 0.75 * (0.4 * RED + rim), "left", 6)
	await sees(Vector2(0.3, 0), 0.75 * (0.2 * GREEN + rim), "right", 6)


func test_alpha_modes_and_their_order():
	var glb = blank()
	var holed = {"baseColorTexture": {"index": glb.texture([Color(1, 1, 1, 0.3), Color(1, 1, 1, 0.5)])}}
	add_toon(glb, holed, {}, {"alphaMode": "MASK", "alphaCutoff": 0.4})
	add_toon(glb, {"baseColorFactor": [1, 0, 0, 0.1]}, {}, {}, square(), -1)
	await put(glb)
	await sees(LEFT, RED, "cut out, before an opaque square that ignores its alpha")
	await sees(RIGHT, WHITE)

	# Each case has the near square's settings, the far one's, and the colour that is seen.
	var writes = {"transparentWithZWrite": true}
	for case in [
		[{}, {}, GREEN],
		[{"renderQueueOffsetNumber": -1}, {}, BLUE],
		[writes, {}, GREEN],
		[writes.merged({"renderQueueOffsetNumber": 9}), {"renderQueueOffsetNumber": -9}, GREEN],
	]:
		glb = blank()
		add_toon(glb, {"baseColorFactor": [0, 1, 0, 1]}, case[0], {"alphaMode": "BLEND"}, square(), 1)
		add_toon(glb, {"baseColorFactor": [0, 0, 1, 1]}, case[1], {"alphaMode": "BLEND"})
		add_toon(glb, {"baseColorFactor": [1, 0, 0, 0]}, {}, {"alphaMode": "BLEND"}, square(), 2)
		await put(glb)
		await sees(MIDDLE, case[2], str(case))


func test_an_outline_has_its_width_in_the_world_or_on_the_screen():
	for case in [["worldCoordinates", 0.4, 0.2], ["screenCoordinates", 0.2, 0.4]]:
		var glb = blank()
		var outline = {
			"outlineWidthMode": case[0],
			"outlineWidthFactor": case[1],
			"outlineWidthMultiplyTexture": {"index": glb.texture([Color(0, 0.5, 1)])},
			"outlineColorFactor": [1, 0.5, 0],
			"outlineLightingMixFactor": 0.5,
			"shadeColorFactor": [0.5, 0.3, 0.1],
		}
		add_toon(glb, BASE, outline, {}, ball())
		await put(glb)
		# The second view is twice as wide.
		for view in [[2, 0.2], [4, case[2]]]:
			camera.size = view[0]
			var edge = (0.5 + view[1]) * 2 / view[0]
			await sees(Vector2(edge - 0.03, 0), Vector3(1, 0.5, 0) * WHITE.lerp(LIT, 0.5), "inside " + case[0])
			await sees(Vector2(edge + 0.03, 0), Vector3.ZERO, "outside " + case[0])
		await sees(MIDDLE, LIT)


func test_the_back_of_a_double_sided_surface_is_lit_and_never_takes_the_outline():
	var glb = blank()
	var outline = {"outlineWidthMode": "worldCoordinates", "outlineWidthFactor": 0.1}
	outline.outlineWidthMultiplyTexture = {"index": glb.texture([Color.BLACK])}
	add_toon(glb, BASE, TOON.merged(outline), {"doubleSided": true})
	var player = await put(glb)
	player.get_parent().rotation.y = PI
	var material = meshes(player)[0].get_active_material(0)
	material.next_pass.render_priority = 1
	await sees(MIDDLE, LIT)


func test_each_texture_has_its_own_transform_and_the_samplers_modes():
	var moved = func(index, transform): return {"index": index, "extensions": {"KHR_texture_transform": transform}}
	# The square's U is 0.25 on the left and 0.75 on the right, and V is 0.5.
	for case in [
		[{}, {"scale": [0.5, 1], "offset": [0.5, 0]}, BLUE, WHITE],
		[{}, {"offset": [0.625, 0]}, WHITE, GREEN],
		[{"wrapS": 33071}, {"offset": [0.625, 0]}, WHITE, WHITE],
		[{"wrapS": 33648}, {"offset": [0.625, 0]}, WHITE, BLUE],
		[{}, {"rotation": PI / 2, "scale": [1, 0.75]}, GREEN, GREEN],
	]:
		var glb = blank()
		var stripes = glb.texture(STRIPES, case[0])
		var shade = {"shadeColorFactor": [1, 1, 1], "shadeMultiplyTexture": moved.call(stripes, {"scale": [0.5, 1]})}
		add_toon(glb, {"baseColorTexture": moved.call(stripes, case[1])}, shade)
		await put(glb)
		aim_sun(1)
		await sees(LEFT, case[2], str(case))
		await sees(RIGHT, case[3], str(case))
		aim_sun(-1)
		await sees(RIGHT, GREEN, "the shade of " + str(case))

	var sharp = blank()
	add_toon(sharp, {"baseColorTexture": {"index": sharp.texture([Color.RED, Color.GREEN], {"magFilter": 9728}, 1)}})
	await put(sharp)
	aim_sun(1)
	await sees(Vector2(-0.1, 0), RED, "a nearest filter")


func test_a_fine_texture_does_not_shimmer():
	var lines = []
	for index in 2048:
		lines.append([Color.BLACK, Color.WHITE, Color.WHITE, Color.BLACK][index / 2 % 4])
	for is_toon in [true, false]:
		set_setting("odori/loading/toon_shading", is_toon)
		var glb = blank()
		var base = {"baseColorTexture": {"index": glb.texture(lines, {"minFilter": 9729}, 1)}}
		add_toon(glb, base, {}, {"extensions": {"KHR_materials_unlit": {}}}, square(0.37))
		var player = await put(glb)
		equal(meshes(player)[0].get_active_material(0) is ShaderMaterial, is_toon)
		for x in [-0.1, -0.05, 0.02, 0.08]:
			await sees(Vector2(x, 0), 0.21 * WHITE, "at %s" % x, 12)


func test_uv_animation_follows_the_dances_clock_and_its_mask():
	var glb = blank()
	var base = {"baseColorTexture": {"index": glb.texture(STRIPES)}}
	var mask = {"index": glb.texture([Color.BLUE, Color.YELLOW])}
	add_toon(glb, base, {"uvAnimationScrollXSpeedFactor": 0.25, "uvAnimationMaskTexture": mask})
	var player = await put(glb)
	for case in [[2, BLUE], [1, GREEN], [0, RED]]:
		player.seek(case[0])
		await sees(Vector2(-0.75, 0), case[1], "at %s s" % case[0])
		await sees(Vector2(0.75, 0), WHITE, "masked")

	glb = blank()
	add_toon(glb, {"baseColorTexture": {"index": glb.texture(STRIPES)}}, {"uvAnimationRotationSpeedFactor": PI / 2})
	player = await put(glb)
	player.seek(1)
	await sees(Vector2(0, 0.75), RED, "a quarter turn")


func test_vrm_0_materials_convert():
	sun.light_energy = 0.5
	var glb = blank("avatar_vrm0.vrm")
	var vectors = {"_Color": [0.5, 0.5, 0.5, 1], "_ShadeColor": [0.3, 0.3, 0.3, 1], "_MainTex": [0.5, 0, 0.5, 1]}
	add_unity(glb, "VRM/MToon", {"_UvAnimScrollX": 0.25}, vectors, {"_MainTex": glb.texture(STRIPES)})
	var player = await put(glb)
	await sees(LEFT, 0.5 * 0.214 * BLUE, "tiled")
	aim_sun(-1)
	await sees(LEFT, 0.5 * 0.073 * BLUE, "the shade takes the main texture")
	player.seek(1)
	await sees(LEFT, 0.5 * 0.073 * WHITE, "scrolled after it is tiled")

	for shader in ["VRM/UnlitCutout", "VRM/UnlitTransparentZWrite"]:
		glb = blank("avatar_vrm0.vrm")
		add_unity(glb, shader, {}, {}, {"_MainTex": glb.texture([Color(1, 0, 0, 0), Color.GREEN])})
		await put(glb)
		await sees(LEFT, Vector3.ZERO, shader)
		await sees(RIGHT, GREEN, shader)


func test_expressions_change_colours_and_uvs():
	var glb = blank()
	var outline = {"outlineWidthMode": "worldCoordinates", "outlineWidthFactor": 0.2, "outlineLightingMixFactor": 0}
	var material = add_toon(glb, BASE, TOON.merged(outline), {}, ball())
	var binds = []
	for case in [["color", [0, 1, 0, 1]], ["shadeColor", [1, 0, 0, 1]], ["outlineColor", [0, 0, 1, 1]]]:
		binds.append({"material": material, "type": case[0], "targetValue": case[1]})
	glb.json.extensions.VRMC_vrm.expressions.custom.tint = {"materialColorBinds": binds}
	var player = await put(glb)
	aim_sun(0)
	player.set_expression("tint", 0.5)
	await sees(Vector2(0.3, 0), LIT.lerp(GREEN, 0.5))
	await sees(Vector2(-0.3, 0), SHADE.lerp(RED, 0.5))
	await sees(Vector2(0.6, 0), 0.5 * BLUE)

	aim_sun(1)
	for case in [["_MainTex_ST", BLUE], ["_MainTex_ST_S", BLUE], ["_MainTex_ST_T", RED]]:
		glb = blank("avatar_vrm0.vrm")
		add_unity(glb, "VRM/MToon", {}, {}, {"_MainTex": glb.texture(STRIPES)})
		var bind = {"materialName": "Added", "propertyName": case[0], "targetValue": [1, 0.5, 0.5, 0.125]}
		glb.json.extensions.VRM.blendShapeMaster.blendShapeGroups.append({"name": "slide", "materialValues": [bind]})
		player = await put(glb)
		player.set_expression("slide", 1)
		await sees(Vector2(-0.75, 0), case[1], case[0])
		var tiling = meshes(player)[0].get_active_material(0).get_shader_parameter("uv_transform")
		equal([tiling.y, tiling.w], [1.0, 0.0] if case[0].ends_with("_S") else [0.5, 0.375], case[0])


func test_an_atlas_keeps_each_materials_other_textures():
	var glb = blank()
	for case in [[Color.RED, Color.GREEN, 1.0, 0], [Color.BLUE, Color.WHITE, 2.0, -1]]:
		var shade = {"shadeColorFactor": [1, 1, 1], "shadeMultiplyTexture": {"index": glb.texture([case[1], Color.BLACK])}}
		add_toon(glb, {"baseColorTexture": {"index": glb.texture([case[0]])}}, shade, {}, square(case[2]), case[3])
	var path = write("atlas.vrm", glb.bytes())
	for combine_mode in ["ByMaterialAndAtlasTextures", "IntoSingleMesh"]:
		var options = {"MeshCombineMode": combine_mode, "MeshMaterialOnSingleMesh": "VRM10/MToon10"}
		var scene = await open({"Motions": {"a": dancer(path, [], {}, {"Options": options})}})
		var mesh = scene.find_child("CombinedStatic", true, false).mesh
		var textures = range(mesh.get_surface_count()).map(
			func(surface): return mesh.surface_get_material(surface).get_shader_parameter("base_texture")
		)
		equal([textures.size(), textures[0]], [1 if combine_mode == "IntoSingleMesh" else 2, textures[-1]])
		for case in [[1, RED, BLUE], [-1, GREEN, WHITE]]:
			aim_sun(case[0])
			await sees(Vector2(-0.25, 0), case[1], combine_mode)
			await sees(Vector2(-0.7, 0), case[2], combine_mode)
		await sees(Vector2(0.25, 0), Vector3.ZERO, combine_mode)
		scene.free()
