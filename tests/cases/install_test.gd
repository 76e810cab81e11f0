extends "res://tests/support/case.gd"
## Runs: alone


func test_the_addon_plays_when_copied_alone_into_an_empty_project():
	var scene = await open(["sample/scene.json"], {"parent_path": "res://"})
	equal(scene.get_problems(), [])
	near(scene.get_length(), 36.0, 0.01)
	var start = joints(scene.get_player("lead"))
	scene.seek(10)
	above(distance(joints(scene.get_player("lead")), start), 0.1)
