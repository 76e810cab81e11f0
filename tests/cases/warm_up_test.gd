extends "res://tests/support/case.gd"
## Runs: rendered


func test_a_dancer_out_of_view_is_drawn_once_before_the_dance_starts():
	add_child(Camera3D.new())
	var scene = new_scene({"Motions": {"a": dancer("avatar.vrm", "dance.vmd", {}, {"Position": [0, 0, 40]})}})
	var ends = record(scene.load_finished)
	var drawn = []
	scene.load_scene()
	while ends.is_empty():
		await frames(1)
		drawn.append(objects_drawn())
	above(largest(drawn), 1)
	await frames(2)
	equal(objects_drawn(), 0)


func objects_drawn():
	return get_viewport().get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_OBJECTS_IN_FRAME)
