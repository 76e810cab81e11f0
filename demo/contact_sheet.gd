extends SceneTree
## Renders moments of a scene into one picture. Arguments: the picture's path, then the scene's layers.

const OrbitCamera := preload("res://demo/orbit_camera.gd")
const GRID := Vector2i(3, 3)
const CELL := Vector2i(640, 360)


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var dance := DanceScene.new()
	var camera := OrbitCamera.new()
	camera.fov = 35
	dance.autoplay = false
	dance.camera_current = false
	dance.layers = arguments.slice(1) if arguments.size() > 1 else PackedStringArray(["res://demo/sample/scene.json"])
	dance.inline_layer = {"Look": {}}
	for node: Node in [camera, dance]:
		root.add_child(node)
	await dance.load_finished
	if dance.get_dancer_names().is_empty():
		quit(1)
		return

	var sheet := Image.create_empty(GRID.x * CELL.x, GRID.y * CELL.y, false, Image.FORMAT_RGB8)
	for row in GRID.y:
		for column in GRID.x:
			dance.seek(dance.get_length() * (row * GRID.x + column + 0.6) / (GRID.x * GRID.y))
			camera.frame_dancers(dance)
			await process_frame
			await RenderingServer.frame_post_draw
			var picture := root.get_texture().get_image()
			picture.convert(Image.FORMAT_RGB8)
			picture.resize(CELL.x, CELL.y, Image.INTERPOLATE_LANCZOS)
			sheet.blit_rect(picture, Rect2i(Vector2i.ZERO, CELL), Vector2i(column, row) * CELL)
	quit(sheet.save_png(arguments[0]))
