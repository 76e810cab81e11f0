extends "res://tests/support/case.gd"
## Runs: real-time
## The clock against the engine's own mixer. Bounds are loose enough for a busy machine; the clock's exact
## behaviour is tested without the engine.

const TOLERANCE = 0.04


func with_music(audio = {}, properties = {}):
	return await open({"Audio": audio.merged({"AudioFilePath": "music.wav"})}, properties)


func speaker(scene):
	return scene.find_child("Music", true, false)


func heard(scene):
	var mixed = speaker(scene).get_playback_position()
	return mixed + (AudioServer.get_time_since_last_mix() - AudioServer.get_output_latency()) * scene.speed_scale


## The median lead of the music over the scene, once it has settled. Checks that time never runs backwards.
func lead(scene):
	var leads = []
	var start = scene.time
	while scene.time < start + 1.5:
		var before = scene.time
		await frames(1)
		check(scene.time >= before)
		leads.append(heard(scene) - scene.time - get_process_delta_time() * scene.speed_scale)
	leads = leads.slice(leads.size() / 2)
	leads.sort()
	return leads[leads.size() / 2]


func test_the_clock_follows_the_music_across_pause_seek_and_speed():
	var scene = await with_music({"Volume": 0.5})
	near(speaker(scene).volume_linear, 0.5, 1e-6)
	scene.play()
	near(await lead(scene), 0, TOLERANCE)
	scene.pause()
	var paused_at = scene.time
	await get_tree().create_timer(0.3).timeout
	equal([scene.time, speaker(scene).playing], [paused_at, false])
	scene.play()
	near(await lead(scene), 0, TOLERANCE)
	scene.speed_scale = 1.5
	scene.seek(20)
	near(await lead(scene), 0, TOLERANCE)
	equal(speaker(scene).pitch_scale, 1.5)


func test_the_engines_time_scale_changes_the_musics_pitch_and_zero_holds_it():
	var scene = await with_music()
	scene.play()
	Engine.time_scale = 0.5
	while scene.time < 0.3:
		await frames(1)
	near(speaker(scene).pitch_scale, 0.5, 1e-6)
	Engine.time_scale = 0
	await frames(3)
	var held = scene.time
	await frames(10)
	equal([scene.time, speaker(scene).playing], [held, false])
	Engine.time_scale = 1
	near(await lead(scene), 0, TOLERANCE)


func test_offset_and_delay_are_signed():
	for case in [[0.25, 0.0], [-0.25, 0.0], [0.0, 0.3], [0.0, -5.0]]:
		var scene = await with_music({"DelayTime": case[1]}, {"audio_offset": case[0]})
		scene.play()
		near(await lead(scene), case[0] - case[1], TOLERANCE, str(case))
		scene.free()


func test_a_loop_starts_the_music_again():
	var scene = await with_music({}, {"loop": true})
	scene.seek(scene.get_length() - 0.4)
	scene.play()
	while scene.time > 1:
		await frames(1)
	near(await lead(scene), 0, TOLERANCE)


func test_the_music_waits_for_a_count_in_and_has_a_volume():
	var scene = await with_music({"Volume": 0.5}, {"count_in": 0.6, "audio_volume": 0.5})
	scene.play()
	await until(func(): return scene.time > -0.3)
	check(scene.time < 0 and not speaker(scene).playing)
	near(speaker(scene).volume_linear, 0.25, 1e-6)
	await until(func(): return scene.time > 0)
	scene.audio_volume = 0
	near([await lead(scene), speaker(scene).volume_linear], [0, 0], TOLERANCE)


func test_the_music_is_heard_from_a_positioned_player_until_that_is_freed():
	var source = AudioStreamPlayer3D.new()
	source.position = Vector3.LEFT * 3
	add_child(source)
	add_child(Camera3D.new())
	var capture = AudioEffectCapture.new()
	AudioServer.add_bus_effect(0, capture)
	var scene = await with_music({}, {"audio_player": source})
	scene.seek(8)
	scene.play()
	await until(func(): return scene.time > 9)
	near(source.get_playback_position(), scene.time, 0.2)
	capture.clear_buffer()
	await until(func(): return capture.get_frames_available() > 4000)
	var level = Array(capture.get_buffer(4000)).reduce(func(sum, sample): return sum + sample.abs(), Vector2.ZERO)
	above(level.x, 1.5 * level.y, "it comes from the left")
	check(not speaker(scene).playing)
	AudioServer.remove_bus_effect(0, 0)
	source.free()
	near(await lead(scene), 0, TOLERANCE)


func test_quitting_during_the_music_leaks_nothing():
	var scene = await with_music()
	scene.play()
	await lead(scene)
	quits = true
