extends "res://tests/bench/bench.gd"

const Textures = preload("res://tests/support/textures.gd")


func run():
	ProjectSettings.set_setting("odori/loading/cache_folder", scratch.path_join("models"))
	if OS.has_environment("ODORI_ONE_LOAD"):
		ProjectSettings.set_setting("odori/loading/compress_textures", true)
		print(var_to_str(await time_of_load(OS.get_environment("ODORI_ONE_LOAD"))))
		return
	var raw = {}
	var models = [avatar_path, corpus() + "/pmx/gene_light/Gene_light.pmx"]
	for model in models:
		await time_of_load(model)
		raw[model] = loaded_images(model)
	ProjectSettings.set_setting("odori/loading/compress_textures", true)
	for model in models:
		await measure(
			"%s with %s" % [model.get_file(), "ETC2" if OS.has_feature("mobile") else "BC"], model, raw[model]
		)


func measure(what, model, raw):
	var first = []
	var later = []
	for turn_number in ROUNDS:
		ModelCache.clear_downloads()
		first.append(time_in_new_process(model))
		later.append(time_in_new_process(model))
	print_ratio(what + ", a first run's load against a later run's", median(first), median(later))
	await time_of_load(model)
	var images = loaded_images(model)
	var qualities = []
	for index in images.size():
		if images[index].is_compressed() and images[index].get_size() == raw[index].get_size():
			qualities.append(Textures.psnr(images[index], raw[index]))
	var megabytes = images.reduce(func(sum, image): return sum + image.get_data_size() / 1e6, 0)
	var figures = [Textures.share_of_raw(images), megabytes, smallest(qualities), median(qualities)]
	print("  Memory against raw without mipmaps: %.3f (%.1f MB). PSNR: %.1f dB at worst, %.1f in the median" % figures)


func time_in_new_process(model):
	OS.set_environment("ODORI_ONE_LOAD", model)
	var output = []
	var arguments = ["--headless", "--no-header", "--fixed-fps", "60", "--", OS.get_cmdline_user_args()[0]]
	OS.execute(OS.get_executable_path(), arguments, output)
	return str_to_var(output[0])


func loaded_images(model):
	var avatar = cache.instantiate(model)
	var images = Textures.images_of(avatar)
	avatar.free()
	return images
