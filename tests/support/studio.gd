extends "res://tests/support/case.gd"
## The base of tests that measure a material's pixels. The camera sees from -1 to 1 in X and Y, and looks along -Z.

const Glb = preload("res://tests/support/glb.gd")
const SIZE = 128

var viewport = SubViewport.new()
var camera = Camera3D.new()
var sun = DirectionalLight3D.new()
var _models = 0


func _ready():
	viewport.size = Vector2i(SIZE, SIZE)
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	add_child(viewport)
	camera.set_orthogonal(2, 0.1, 10)
	camera.position.z = 4
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_DISABLED
	viewport.add_child(camera)
	viewport.add_child(sun)
	# Only the small viewport is worth drawing.
	get_viewport().disable_3d = true


## The sample's skeleton, without its meshes.
func blank(file = "avatar.vrm"):
	var glb = Glb.new(fixture(file))
	for entry in glb.json.nodes:
		entry.erase("mesh")
		entry.erase("skin")
	return glb


func square(side = 2.0):
	var quad = QuadMesh.new()
	quad.size = Vector2(side, side)
	return quad


## Adds a shape with an MToon 1.0 material, and returns the material's index.
func add_toon(glb, base, mtoon = {}, more = {}, shape = square(), z = 0):
	var material = more.merged({"pbrMetallicRoughness": base, "extensions": {}})
	material.extensions.VRMC_materials_mtoon = mtoon.merged({"specVersion": "1.0"})
	var index = glb.push("materials", material)
	glb.node(null, {"mesh": glb.mesh(shape, index), "translation": [0, 0, z]})
	return index


## Adds a square with a VRM 0.x material, whose name is "Added".
func add_unity(glb, shader, floats = {}, vectors = {}, textures = {}):
	glb.node(null, {"mesh": glb.mesh(square(), glb.push("materials", {"name": "Added"}))})
	var properties = {"floatProperties": floats, "vectorProperties": vectors, "textureProperties": textures}
	glb.json.extensions.VRM.materialProperties.append(properties.merged({"name": "Added", "shader": shader}))


## Shows a model in place of the last one, and returns its player.
func put(glb):
	for child in get_children().slice(1):
		child.free()
	_models += 1
	return await new_player(write("%d.vrm" % _models, glb.bytes()), Vmd.new().bone("センター", 0).bone("センター", 300).motion())


## Points the sun so that it meets the square at this cosine, from the right.
func aim_sun(cosine):
	sun.rotation.y = acos(cosine)


func pixel(point):
	await frames(2)
	RenderingServer.force_draw()
	return viewport.get_texture().get_image().get_pixelv(Vector2(point.x + 1, 1 - point.y) * SIZE / 2)


## Checks a pixel against a linear colour, to within `levels` of 255 in each channel.
func sees(point, linear, what = "", levels = 4):
	var found = await pixel(point)
	var expected = Color(linear.x, linear.y, linear.z).clamp().linear_to_srgb()
	var off = largest([found.r - expected.r, found.g - expected.g, found.b - expected.b].map(absf))
	below(255 * off, levels, "%s: %s should be %s, and the levels between" % [what, found.to_html(), expected.to_html()])
