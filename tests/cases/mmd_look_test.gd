extends "res://tests/support/studio.gd"
## Runs: rendered
## Runs: rendered, mobile
## Runs: rendered, forward_plus

const Pmx = preload("res://tests/support/pmx.gd")
const LIGHT = 154.0 / 255
const BROWN = {"diffuse": Color(0.8, 0.5, 0.2), "ambient": Color(0.3, 0.2, 0.1)}
const LIT_BROWN = Color(0.3 + 0.8 * LIGHT, 0.2 + 0.5 * LIGHT, 0.1 + 0.2 * LIGHT)
## The shaded end of the third shared ramp.
const GREY = 154.0 / 255
const MIDDLE = Vector2.ZERO
const LEFT = Vector2(-0.5, 0)
const RIGHT = Vector2(0.5, 0)

var _files = 0


func put_pmx(pmx):
	for child in get_children().slice(1):
		child.free()
	_files += 1
	return await new_player(write("%d.pmx" % _files, pmx.bytes()), null)


## MMD's colours are gamma values.
func shows(point, color, what = ""):
	var linear = Color(color, 1).clamp().srgb_to_linear()
	await sees(point, Vector3(linear.r, linear.g, linear.b), what)


## An image whose left and right halves have these colours.
func halves(left, right):
	var image = Image.create_empty(16, 16, false, Image.FORMAT_RGBA8)
	image.fill(left)
	image.fill_rect(Rect2i(8, 0, 8, 16), right)
	return image


func png(file, left, right):
	write(file, halves(left, right).save_png_to_buffer())
	return file


func plain(color):
	return {"diffuse": Color(0, 0, 0, color.a), "ambient": color}


func ball():
	var sphere = SphereMesh.new()
	sphere.radius = 0.5
	return sphere


func test_the_colour_is_mmds_under_a_white_sun_with_shadows_on_and_off():
	var material = BROWN.merged({"texture": png("a.png", Color.WHITE, Color(0.5, 1, 0)), "toon": 2})
	await put_pmx(Pmx.new().surface(square(), material))
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color.WHITE
	for has_shadow in [false, true]:
		sun.shadow_enabled = has_shadow
		aim_sun(0.7)
		await shows(LEFT, LIT_BROWN, "lit")
		await shows(RIGHT, LIT_BROWN * Color(0.5, 1, 0), "textured")
		aim_sun(-0.7)
		await shows(LEFT, LIT_BROWN * GREY, "on the ramp's shaded side")
	sun.visible = false
	await shows(LEFT, BROWN.ambient * GREY, "with no light")


func test_a_second_sun_or_a_lamp_does_not_burn_it():
	await put_pmx(Pmx.new().surface(square(), {"texture": png("a.png", Color.GRAY, Color.GRAY)}))
	var second = DirectionalLight3D.new()
	second.rotation.y = 0.5
	viewport.add_child(second)
	for has_shadow in [false, true]:
		second.shadow_enabled = has_shadow
		await shows(MIDDLE, Color.GRAY, "with a second sun")
	second.free()
	sun.visible = false
	var lamp = OmniLight3D.new()
	lamp.position.z = 1
	lamp.light_energy = 9
	viewport.add_child(lamp)
	await shows(MIDDLE, Color.GRAY, "under a lamp")


func test_a_shadow_shows_the_ramps_shaded_end_where_the_flags_allow():
	aim_sun(0.6)
	sun.shadow_enabled = true
	for case in [[0x0C, 0x0C, 1.0, GREY], [0x04, 0x0C, 1.0, 1.0], [0x0C, 0x08, 1.0, 1.0], [0x0C, 0x0C, 0.9, GREY]]:
		var pmx = Pmx.new().surface(square(), BROWN.merged({"toon": 2, "flags": case[0]}))
		await put_pmx(pmx.surface(square(0.6), {"flags": case[1], "diffuse": Color(1, 1, 1, case[2])}, Vector3(0.5, 0, 0.75)))
		await shows(LEFT, LIT_BROWN * case[3], str(case))


func test_sphere_maps_and_highlights_follow_the_view():
	var sphere = png("sphere.spa", Color(0.2, 0, 0), Color(0, 0, 0.4))
	for mode in [1, 2]:
		await put_pmx(Pmx.new().surface(ball(), plain(Color(0.5, 0.5, 0.5)).merged({"sphere": sphere, "sphere_mode": mode})))
		await shows(LEFT / 2, Color(0.1, 0, 0) if mode == 1 else Color(0.7, 0.5, 0.5))
		await shows(RIGHT / 2, Color(0, 0, 0.2) if mode == 1 else Color(0.5, 0.5, 0.9))
	await put_pmx(Pmx.new().surface(ball(), plain(Color.BLACK).merged({"specular": Color(0, 1, 0, 8)})))
	await shows(MIDDLE, Color(0, LIGHT, 0))
	await shows(Vector2(0.4, 0), Color.BLACK)


func test_an_edge_surrounds_the_shape_and_a_back_face_needs_its_flag():
	await put_pmx(Pmx.new().surface(ball(), {"flags": 0x1C, "edge_color": Color.RED, "edge_size": 30}))
	await shows(Vector2(0.56, 0), Color.RED)
	await shows(Vector2(0.66, 0), Color.BLACK)
	await shows(MIDDLE, Color.WHITE)
	for flags in [0, 1]:
		var player = await put_pmx(Pmx.new().surface(square(), plain(Color.BLUE).merged({"flags": flags})))
		player.get_parent().rotate_y(PI)
		await shows(MIDDLE, Color.BLUE * flags)


func test_blended_materials_are_drawn_in_the_files_order_and_write_depth():
	var holed = {"texture": png("a.png", Color.TRANSPARENT, Color(0, 0, 0, 0.5))}
	await put_pmx(Pmx.new().surface(square(), holed, Vector3.BACK).surface(square(), plain(Color(0, 1, 0, 0.999))))
	await shows(LEFT, Color.GREEN, "through a hole")
	await shows(RIGHT, Color.BLACK, "behind what was drawn first")
	await put_pmx(Pmx.new().surface(square(), plain(Color(0, 1, 0, 0.999))).surface(square(), holed, Vector3.BACK))
	var blended = (await pixel(RIGHT)).g
	check(blended > 0.45 and blended < 0.78, "half of the green shows: %s" % blended)


func test_morphs_move_vertices_and_uvs_and_change_one_copys_material():
	var pmx = Pmx.new().surface(square(), {"texture": png("a.png", Color.RED, Color.WHITE)})
	pmx.vertex_morph("move", Vector3.RIGHT * 0.5).uv_morph("other", Vector2(0, 1)).uv_morph("slide", Vector2(0.25, 0))
	var player = await put_pmx(pmx.material_morph("hide", 0, 0).material_morph("tint", -1, 1, Color.GREEN))
	for case in [
		["move", 2, Color.BLACK, Color.RED],
		["slide", 2, Color.WHITE, Color.RED],
		["move", -2, Color.WHITE, Color.BLACK],
	]:
		player.set_expression(case[0], case[1])
		await shows(LEFT, case[2], str(case))
		await shows(RIGHT, case[3], str(case))
		player.set_expression(case[0], 0)
	player.set_expression("tint", 1)
	await shows(RIGHT, Color.GREEN)
	player.set_expression("hide", 1)
	await shows(RIGHT, Color.BLACK)
	equal(meshes(player)[0].mesh.surface_get_material(0).get_shader_parameter("diffuse"), Vector4.ONE)


func test_every_image_format_is_read_whatever_its_name():
	var image = halves(Color.RED, Color.BLUE)
	var bgra = halves(Color(0, 0, 1, 0), Color(1, 0, 0, 0)).get_data()
	var bmp_header = PackedInt32Array([54 + bgra.size(), 0, 54, 40, 16, 16, 1 | 32 << 16, 0, 0, 0, 0, 0, 0])
	var tga_header = PackedByteArray([0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 16, 0, 16, 0, 32, 8])
	var compressed = image.duplicate()
	compressed.compress(Image.COMPRESS_S3TC)
	var files = {
		"jpeg": image.save_jpg_to_buffer(1),
		"dds": image.save_dds_to_buffer(),
		"dxt": compressed.save_dds_to_buffer(),
		"bmp with no alpha": "BM".to_ascii_buffer() + bmp_header.to_byte_array() + bgra,
		"tga": tga_header + halves(Color.BLUE, Color.RED).get_data(),
	}
	for format in files:
		write("Tex/%s.PNG" % format, files[format])
		await put_pmx(Pmx.new().surface(square(), {"texture": "tex\\%s.png" % format}))
		await shows(LEFT, Color.RED, format)
		await shows(RIGHT, Color.BLUE, format)


func test_light_keys_give_mmds_own_colours():
	sun.visible = false
	var keys = Vmd.new().light(0, Color(LIGHT, LIGHT, LIGHT), Vector3.BACK).light(30, Color(0.2, 0.9, 0), Vector3.BACK)
	var stage = {"ModelFilePath": write("stage.pmx", Pmx.new().surface(square(), BROWN).bytes())}
	var scene = await open({"BackGrounds": {"a": stage}, "Camera": {"AnimationFilePath": write("keys.vmd", keys.bytes())}})
	check(scene.get_light().shadow_enabled)
	await shows(MIDDLE, LIT_BROWN)
	scene.seek(1)
	await shows(MIDDLE, BROWN.ambient + BROWN.diffuse * Color(0.2, 0.9, 0))


func test_an_accessory_is_shaded_by_its_angle_to_the_light():
	var text = "xof 0302txt 0064 Mesh { 4; -2;2;0;, 2;2;0;, 2;-2;0;, -2;-2;0;; 1; 4;0,1,2,3;;"
	text += " MeshMaterialList { 1; 1; 0;; Material { 0.5;0.5;0;1;; 0; 0;0;0;; 0;0;0.2;; } } }"
	await open({"BackGrounds": {"a": {"ModelFilePath": write("a.x", text)}}})
	for cosine in [1.0, 0.4]:
		aim_sun(cosine)
		await shows(MIDDLE, Color(0.5, 0.5, 0) * (LIGHT - 0.3 + cosine) + Color(0, 0, 0.2))
