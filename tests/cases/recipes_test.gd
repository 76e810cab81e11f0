extends "res://tests/support/animated.gd"
## Runs the scripts of docs/recipes.md as they stand there.


func recipe(base):
	var script = GDScript.new()
	var page = FileAccess.get_file_as_string("res://docs/recipes.md")
	script.source_code = "extends " + base + page.get_slice("```gdscript\nextends " + base, 1).get_slice("```", 0)
	equal(script.reload(), OK, base)
	return script


func test_emotes_over_an_animation_tree():
	var players = await animated_pair(move("walk"))
	var avatar = players[0].get_parent()
	avatar.set_script(recipe("Node3D"))
	avatar._ready()
	avatar.wave(move("strike"))
	above(await apart(players, ["RightHand"], 15), 0.2)
	below(await apart(players, ["LeftFoot", "LeftHand"], 60), 1e-3)
	avatar.emote(move("dodge"))
	above(await apart(players, ["LeftFoot"], 70), 0.2)
	below(await apart(players, ["LeftFoot", "RightHand"], 20), 1e-3)


func test_a_character_body_with_root_motion():
	box(Vector3(40, 1, 40), Vector3.DOWN * 0.5)
	box(Vector3(1, 4, 1), Vector3(10, 0, 1.5))
	var bodies = []
	for case in [[turning_walk(), 0], [move("walk"), 10]]:
		var body = recipe("CharacterBody3D").new()
		var shape = CollisionShape3D.new()
		shape.shape = CapsuleShape3D.new()
		shape.position.y = 1
		body.add_child(shape)
		var maker = await new_player()
		maker.get_parent().reparent(body)
		maker.free()
		body.walk = case[0]
		body.position.x = case[1]
		bodies.append(body)
	bodies.map(add_child)
	await frames(121)
	near(bodies[0].quaternion, Quaternion(Vector3.UP, PI), 0.06)
	above(bodies[0].position.x, 1)
	near(bodies[1].position, Vector3(10, 0, 0.5), 0.02, "the wall stops it")


func test_a_rhythm_games_loop():
	var game = recipe("DanceScene").new()
	game.parent_path = fixtures
	game.inline_layer = {"Motions": {"lead": dancer()}}
	game.clock_mode = VmdPlayer.CLOCK_MANUAL
	game.stumble = move("flinch")
	game.bow = move("dodge")
	game.add_marker(5, "chorus", 7)
	add_child(game)
	await game.load_finished
	var lead = game.get_player("lead")
	var dance = lead.motion
	var beats = record(game.beat_reached)
	var markers = record(game.marker_reached)
	game.advance(3.02)
	game.tap()
	game.advance(3.25)
	game.tap()
	game.advance(0.2)
	equal([game.score, lead.motion], [1, game.stumble])
	game.advance(3)
	near([float(lead.motion == dance), lead.time], [1, game.time], 1e-6)
	equal(beats.map(func(beat): return beat[0]), range(-4, 15))
	equal(markers, [[&"chorus", 7, {"time": 5.0, "direction": 1}]])
	game.advance(60)
	equal(lead.motion, game.bow)
	game.retry()
	equal([game.time, game.is_playing()], [-2.0, true])
	game.advance(6.47)
	near([float(lead.motion == dance), lead.time], [1, 4.47], 1e-6, "the stumble does not play again")
