extends RefCounted
## Reads the textures that a model's materials show.


## Each texture's image, in an order that is the same for every load of the model.
static func images_of(model):
	var textures = []
	for instance in model.find_children("*", "MeshInstance3D", true, false):
		for surface in instance.mesh.get_surface_count() if instance.mesh else 0:
			var material = instance.get_active_material(surface)
			while material:
				for property in material.get_property_list():
					var value = material.get(property.name) if property.type == TYPE_OBJECT else null
					if value is Texture2D and value not in textures:
						textures.append(value)
				material = material.next_pass
	return textures.map(func(texture): return texture.get_image())


## The bytes of the images as they are, against those of their largest mipmaps as raw RGBA.
static func share_of_raw(images):
	var bytes = 0.0
	var raw_bytes = 0.0
	for image in images:
		bytes += image.get_data_size()
		raw_bytes += 4 * image.get_width() * image.get_height()
	return bytes / raw_bytes


## The peak signal-to-noise ratio in decibels, over the channels that the compressed image holds.
static func psnr(compressed, raw, mipmap = 0):
	var channels = 3
	if compressed.get_format() in [Image.FORMAT_RGTC_RG, Image.FORMAT_ETC2_RG11]:
		channels = 2
	elif compressed.get_format() in [Image.FORMAT_DXT5, Image.FORMAT_ETC2_RGBA8]:
		channels = 4
	var found = texels(compressed, mipmap)
	var expected = texels(raw, mipmap)
	var squares = 0
	# Every seventh texel falls on each place of a block in turn.
	var samples = range(0, expected.size(), 4 * 7)
	for at in samples:
		for channel in channels:
			squares += (found[at + channel] - expected[at + channel]) ** 2
	return 10 * log(255.0 ** 2 * samples.size() * channels / maxf(squares, 1)) / log(10)


static func texels(image, mipmap):
	var copy = image.duplicate()
	copy.decompress()
	copy.convert(Image.FORMAT_RGBA8)
	return copy.get_data().slice(copy.get_mipmap_offset(mipmap), copy.get_mipmap_offset(mipmap + 1))
