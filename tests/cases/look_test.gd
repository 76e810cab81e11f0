extends "res://tests/support/case.gd"
## Runs: rendered, mobile
## A scene's sky, floor and light, and its hidden meshes, as they are drawn.

var scene
var viewport = SubViewport.new()


func start(definition):
	var camera = Camera3D.new()
	viewport.size = Vector2i(96, 96)
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	add_child(viewport)
	viewport.add_child(camera)
	camera.position = Vector3(0, 0.8, 2)
	get_viewport().disable_3d = true
	scene = await open(definition)


## The first frame that is drawn after a change.
func next_frame(change = {}):
	scene.inline_layer.Look.merge(change, true)
	scene.update_scene()
	await RenderingServer.frame_post_draw
	return viewport.get_texture().get_image()


func count(image, color):
	var pixels = 0
	for index in 96 * 96:
		pixels += int(distance(image.get_pixel(index % 96, index / 96), color) < 0.05)
	return pixels


func test_sky_floor_and_light_change_on_the_next_frame():
	await start({"Look": {"SkyColor": "#ff0000", "HorizonColor": "#ff0000", "FloorColor": "#808080"}})
	var image = await next_frame()
	near(image.get_pixel(48, 4), Color.RED, 0.03)
	var lit = image.get_pixel(48, 90)
	near(lit.g, 0.42, 0.06, "the floor takes the ambient light and the slanting key light")
	image = await next_frame({"LightEnergy": 0, "Backdrop": "color", "BackdropColor": "#00b140"})
	near(image.get_pixel(48, 4), Color("00b140"), 0.03)
	below(image.get_pixel(48, 90).g, lit.g - 0.08)
	viewport.transparent_bg = true
	image = await next_frame({"Backdrop": "transparent", "Floor": false})
	equal([image.get_pixel(48, 4).a, image.get_pixel(48, 90).a], [0.0, 0.0])


func test_a_dancer_casts_a_shadow_and_bloom_spreads_light():
	var look = {"Backdrop": "color", "BackdropColor": "#000000", "LightAzimuth": 180, "LightElevation": 45}
	await start({"Look": look, "Motions": {"a": dancer("avatar.vrm", "")}})
	var shaded = (await next_frame()).get_pixel(48, 84)
	var image = await next_frame({"Shadows": false})
	above(image.get_pixel(48, 84).g, shaded.g + 0.1)
	below(count(await next_frame({"Bloom": 1}), Color.BLACK), count(image, Color.BLACK) - 100)


func test_no_light_burns_skin_and_a_game_can_keep_its_own():
	await start({"Look": {"LightColor": "#ffffff"}, "Motions": {"a": dancer()}})
	for color in [null, Color(0.6, 0.6, 0.6), Color.WHITE]:
		var shot = Vmd.new().camera(0, Vector3.UP, -9)
		if color:
			shot.light(0, color, Vector3(-0.5, -1, 0.5))
		scene.inline_layer.Camera = {"AnimationFilePath": write("%s.vmd" % str(color).md5_text(), shot.bytes())}
		scene.update_scene()
		await scene.load_finished
		var total = get_world_3d().environment.ambient_light_energy
		for light in scene.get_child(0, true).find_children("*", "DirectionalLight3D", true, false):
			total += light.light_energy * light.light_color.srgb_to_linear().r * int(light.is_visible_in_tree())
		near(total, 1.0, 0.02, str(color))
	scene.look_enabled = false
	scene.update_scene()
	equal([get_world_3d().environment == null, scene.get_light().light_energy], [true, 1.0])


func test_meshes_and_materials_are_hidden_by_name_and_come_back():
	var look = {"Backdrop": "color", "BackdropColor": "#0000ff", "Floor": false}
	await start({"Look": look, "Motions": {}})
	for model in ["avatar.vrm", "mmd/avatar.pmx"]:
		scene.inline_layer.Motions = {"a": dancer(model, "")}
		scene.update_scene()
		await until(func(): return scene.get_player("a") and model in str(scene.get_definition()))
		var whole = count(await next_frame(), Color.BLUE)
		var nodes = meshes(scene.get_player("a"))
		var mesh = nodes.filter(func(node): return node.mesh.get_surface_count() > 1)[0].mesh
		var materials = range(mesh.get_surface_count()).map(
			func(own): return mesh.surface_get_material(own).resource_name
		)
		var uncovered = []
		for names in [materials.slice(1), nodes.map(func(node): return node.name), []]:
			scene.inline_layer.Motions.a.Model.HiddenMeshes = names
			uncovered.append(count(await next_frame(), Color.BLUE))
		check(uncovered[0] > whole + 10 and uncovered[0] < 96 * 96, "%s: %s from %d" % [model, uncovered, whole])
		equal(uncovered.slice(1), [96 * 96, whole], model)
