extends "res://tests/support/case.gd"
## Runs: rendered, mobile

const DRAW = RenderingServer.RENDERING_INFO_PIPELINE_COMPILATIONS_DRAW
const MESH = RenderingServer.RENDERING_INFO_PIPELINE_COMPILATIONS_MESH
const SURFACE = RenderingServer.RENDERING_INFO_PIPELINE_COMPILATIONS_SURFACE

var camera = Camera3D.new()


func _ready():
	get_window().size = Vector2i(160, 120)
	add_child(camera)
	camera.position = Vector3(0, 1, 2)


func counts():
	return [MESH, SURFACE, DRAW].map(RenderingServer.get_rendering_info)


func test_a_dance_and_the_next_compile_nothing_while_they_show():
	var scene = await open({"Look": {"Floor": true, "Shadows": true}}, {"model_cache": ModelCache.new()})
	await frames(5)
	for model in ["avatar.vrm", "mmd/avatar.pmx"]:
		var before = counts()
		scene.inline_layer.Motions = {"a": dancer(model)}
		scene.model_cache.read_scene([scene.inline_layer], fixtures)
		await scene.model_cache.scene_read
		var loaded = counts()
		above(loaded[0], before[0], "the load compiles " + model)
		scene.load_scene()
		await scene.load_finished
		scene.play()
		# The dancer loses its outlines and regains them, and its blush gets a material of its own.
		for metres in [2, 30, 2]:
			camera.position.z = metres
			scene.seek(scene.time + 5)
			scene.get_player("a").set_expression("happy", 1.0)
			await frames(5)
		equal(counts(), loaded, model)
