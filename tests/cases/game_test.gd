extends "res://tests/support/case.gd"
## Runs: rendered


func hold(key, count):
	for is_down in [true, false]:
		var event = InputEventKey.new()
		event.keycode = key
		event.pressed = is_down
		Input.parse_input_event(event)
		await frames(count if is_down else 1)


func test_the_hero_walks_up_strikes_once_and_dodges_back():
	var game = load("res://demo/game/game.tscn").instantiate()
	add_child(game)
	await game.started
	# Drawing every frame in software would take most of a minute.
	RenderingServer.render_loop_enabled = false
	var hits = record(game.rival.was_hit)
	await hold(KEY_V, 1)
	await hold(KEY_Z, 60)
	equal(hits, [], "out of reach")
	await hold(KEY_RIGHT, 95)
	await frames(20)
	near(game.hero.position.x, 0.35, 0.1)
	await hold(KEY_Z, 19)
	await picture("strike")
	await frames(60)
	equal(hits, [[&"Upper"]])
	await hold(KEY_X, 60)
	near(game.hero.position.x, -0.35, 0.1)
	check(not game.hero.is_busy() and not game.rival.is_busy())
	RenderingServer.render_loop_enabled = true
