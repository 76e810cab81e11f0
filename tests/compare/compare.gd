extends SceneTree
## Renders a model as reference.mjs did, prints the differences, and saves each view beside three-vrm's.
## Its arguments are the model, the reference, and the start of the pictures' paths.


func _initialize():
	var arguments = OS.get_cmdline_user_args()
	var reference = JSON.parse_string(FileAccess.get_file_as_string(arguments[1]))
	var cache = ModelCache.new()
	cache.request(arguments[0])
	await cache.request_finished
	var viewport = new_studio(reference.studio)
	viewport.add_child(cache.instantiate(arguments[0]))
	for view_name in reference.views:
		var view = reference.views[view_name]
		viewport.get_camera_3d().look_at_from_position(vector(view.from), vector(view.to))
		for frame in 3:
			await RenderingServer.frame_post_draw
		var own = viewport.get_texture().get_image()
		var theirs = Image.new()
		theirs.load_png_from_buffer(Marshalls.base64_to_raw(view.png))
		var both = Image.create_empty(2 * own.get_width(), own.get_height(), false, Image.FORMAT_RGB8)
		for side in 2:
			var image = [own, theirs][side]
			image.convert(Image.FORMAT_RGB8)
			both.blit_rect(image, Rect2i(Vector2i.ZERO, own.get_size()), Vector2i(side * own.get_width(), 0))
		both.save_png("%s-%s.png" % [arguments[2], view_name])
		print("DIFFERENCE %s %.2f" % [view_name, difference(own.get_data(), theirs.get_data())])
	quit()


func new_studio(studio):
	var viewport = SubViewport.new()
	viewport.size = Vector2i.ONE * int(studio.size)
	viewport.msaa_3d = Viewport.MSAA_4X
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(viewport)
	var camera = Camera3D.new()
	camera.set_perspective(studio.fov, 0.05, 50)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color(studio.background)
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color.WHITE
	camera.environment.ambient_light_energy = studio.ambient
	# three.js lets ambient light reach metal, which in Godot takes a sky of the same brightness.
	var sky_image = Image.create_empty(4, 2, false, Image.FORMAT_RGB8)
	sky_image.fill((Color.WHITE * studio.ambient).linear_to_srgb())
	camera.environment.sky = Sky.new()
	camera.environment.sky.sky_material = PanoramaSkyMaterial.new()
	camera.environment.sky.sky_material.panorama = ImageTexture.create_from_image(sky_image)
	camera.environment.reflected_light_source = Environment.REFLECTION_SOURCE_SKY
	viewport.add_child(camera)
	var sun = DirectionalLight3D.new()
	sun.light_energy = studio.sun_energy
	sun.basis = Basis.looking_at(-vector(studio.to_sun))
	viewport.add_child(sun)
	return viewport


func vector(numbers):
	return Vector3(numbers[0], numbers[1], numbers[2])


## The mean difference of a channel, of 255, over the pixels where either picture shows more than its background.
func difference(own, theirs):
	var sum = 0
	var count = 0
	for at in range(0, own.size(), 3):
		if is_covered(own, at) or is_covered(theirs, at):
			count += 3
			for channel in 3:
				sum += absi(own[at + channel] - theirs[at + channel])
	return float(sum) / count


## The first pixel is the background.
func is_covered(pixels, at):
	return absi(pixels[at] - pixels[0]) + absi(pixels[at + 1] - pixels[1]) + absi(pixels[at + 2] - pixels[2]) > 6
