extends "res://tests/support/case.gd"
## Runs: alone
## Runs: exported, as-phone
## Runs: godot-vrm

const Glb = preload("res://tests/support/glb.gd")
const Textures = preload("res://tests/support/textures.gd")

var heavy = fixture("avatar_heavy.vrm")
var formats = [Image.FORMAT_DXT1, Image.FORMAT_DXT5, Image.FORMAT_RGTC_RG]


func _ready():
	set_setting("odori/loading/cache_folder", scratch.path_join("models"))
	ModelCache.clear_downloads()
	if "as-phone" in mode:
		ProjectSettings.set_setting("_custom_features", "mobile")
		formats = [Image.FORMAT_ETC2_RGB8, Image.FORMAT_ETC2_RGBA8, Image.FORMAT_ETC2_RG11]


func images_of(path, compresses, options = {}):
	set_setting("odori/loading/compress_textures", compresses)
	var cache = ModelCache.new()
	cache.request(path, options)
	await cache.request_finished
	equal(cache.get_problems(), [])
	var model = cache.instantiate(path, options)
	var images = Textures.images_of(model)
	model.free()
	return images


func entries():
	var folder = scratch.path_join("models")
	var files = DirAccess.get_files_at(folder) if DirAccess.dir_exists_absolute(folder) else []
	return Array(files).map(folder.path_join)


func data_of(images):
	return images.map(func(image): return hash(image.get_data()))


func test_compression_is_the_default_on_android_alone():
	var setting = "odori/loading/compress_textures"
	equal(ProjectSettings.get_setting_with_override(setting), false)
	equal(ProjectSettings.get_setting_with_override_and_custom_features(setting, ["android"]), true)


func test_textures_take_a_third_of_the_memory_and_look_the_same():
	var raw = await images_of(heavy, false)
	equal(entries(), [], "raw textures are not kept on disk")
	var compressed = await images_of(heavy, true)
	above(Textures.share_of_raw(raw), 1.33)
	below(Textures.share_of_raw(compressed), 0.35)
	var found = compressed.map(func(image): return image.get_format())
	check(found.all(formats.has) and formats[0] in found and formats[1] in found, str(found))
	check(formats[2] in found or "godot-vrm" in mode, str(found))
	for index in raw.size():
		check(compressed[index].has_mipmaps())
		above(Textures.psnr(compressed[index], raw[index]), 35, "image %d" % index)
		above(Textures.psnr(compressed[index], raw[index], 2), 30, "a mipmap of image %d" % index)


func test_alpha_is_kept_only_where_a_material_reads_it():
	var glb = Glb.new(heavy)
	for material in glb.json.materials:
		material.alphaMode = "OPAQUE"
	var images = await images_of(write("opaque.vrm", glb.bytes()), true)
	check(images.all(func(image): return image.get_format() in [formats[0], formats[2]]))


func test_an_mmd_models_ramps_stay_raw():
	var raw = await images_of(fixture("mmd/avatar.pmx"), false)
	var compressed = await images_of(fixture("mmd/avatar.pmx"), true)
	var kept = range(raw.size()).filter(func(index): return raw[index].get_data() == compressed[index].get_data())
	check(kept.any(func(index): return raw[index].get_height() == 32), "a toon ramp")
	check(compressed.any(func(image): return image.get_format() in formats))
	equal(data_of(await images_of(fixture("mmd/avatar.pmx"), true)), data_of(compressed))


func test_the_size_cap_applies_with_or_without_compression():
	set_setting("odori/loading/max_texture_size", 600)
	for compresses in [false, true]:
		var widths = (await images_of(heavy, compresses)).map(func(image): return image.get_width())
		equal([smallest(widths), largest(widths)], [512, 512])


func test_an_atlas_is_compressed_too():
	var options = {"MeshCombineMode": "IntoSingleMesh"}
	var raw = await images_of(fixture("avatar.vrm"), false, options)
	var compressed = await images_of(fixture("avatar.vrm"), true, options)
	var atlases = range(raw.size()).filter(func(index): return raw[index].get_width() > 2048)
	above(atlases.size(), 0)
	for index in atlases:
		check(compressed[index].get_format() in formats)
		above(Textures.psnr(compressed[index], raw[index]), 35)


func test_a_later_load_reads_the_disk_and_survives_its_damage():
	var first = data_of(await images_of(heavy, true))
	equal(entries().size(), 1)
	var entry = entries()[0]
	var whole = FileAccess.get_file_as_bytes(entry)
	equal(data_of(await images_of(heavy, true)), first)
	write(entry.trim_prefix(scratch), whole.slice(0, 1000))
	equal(data_of(await images_of(heavy, true)), first)
	check(FileAccess.get_file_as_bytes(entry) == whole, "the entry is written again")
	ModelCache.clear_downloads()
	equal(entries(), [])
	set_setting("odori/loading/cache_size_mb", 0)
	await images_of(heavy, true)
	equal(entries(), [])


func test_an_empty_cache_folder_turns_the_cache_off():
	set_setting("odori/loading/cache_folder", "")
	await images_of(heavy, true)
	equal(Array(DirAccess.open(".").get_files()).filter(func(file): return file.ends_with(".model")), [])


func test_a_model_from_a_locked_zip_is_not_kept():
	var scene = await open({"Motions": {"a": dancer()}})
	scene.save_scene(scratch.path_join("locked.zip"), "secret")
	await scene.save_finished
	set_setting("odori/loading/compress_textures", true)
	var locked = await open([scratch.path_join("locked.zip")], {"zip_password": "secret"})
	var images = Textures.images_of(locked.get_dancer("a"))
	check(images.any(func(image): return image.is_compressed()))
	equal(entries(), [])
