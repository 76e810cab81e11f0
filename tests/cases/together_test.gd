extends "res://tests/support/case.gd"
## Runs: real-time
## Accuracy and traffic over a bad network are in the benchmark. Every wait here ends as soon as it can.

const Peer = preload("res://tests/support/peer.gd")
const SHOW = {
	"Motions": {"lead": {"Model": {"ModelFilePath": "avatar.vrm"}, "Animation": {"AnimationFilePath": "dance.vmd"}}}
}

var host
var port


## Each peer has its own copy of the files, in its own folder.
func new_peer(folder):
	var peer = Peer.new()
	add_child(peer)
	for file in ["avatar.vrm", "dance.vmd", "moves/strike.vmd", "music.wav"]:
		write(folder.path_join(file), FileAccess.get_file_as_bytes(fixture(file)))
	peer.scene.parent_path = write(folder.path_join("show.json"), SHOW).get_base_dir()
	return peer


func start():
	host = new_peer("host")
	port = host.host()
	host.scene.layers = [scratch.path_join("host/show.json")]
	host.scene.load_scene()
	await host.scene.load_finished


func new_guest(folder = "guest"):
	var guest = new_peer(folder)
	guest.join(port)
	await until(func(): return guest.scene.is_playing(), "it falls in")
	return guest


func agree(guest):
	var is_with_host = func():
		return absf(guest.scene.time - host.scene.time) < (0.02 if host.scene.is_playing() else 1e-6)
	await until(
		func(): return guest.scene.is_playing() == host.scene.is_playing() and is_with_host.call(), "they agree"
	)


func test_a_late_guest_follows_seeks_speed_pauses_reloads_and_the_end():
	await start()
	host.scene.seek(10)
	var guest = await new_guest()
	await agree(guest)
	equal([Array(host.sync.get_peers()), Array(guest.sync.get_peers())], [[guest.id()], [1]])
	host.scene.speed_scale = 2
	host.scene.seek(20)
	await agree(guest)
	host.scene.pause()
	await agree(guest)
	near(joints(guest.scene.get_player("lead")), joints(host.scene.get_player("lead")), 1e-4)

	var extra = {
		"Motions": {"second": dancer(scratch.path_join("host/avatar.vrm"))}, "Audio": {"AudioFilePath": "music.wav"}
	}
	var ends = record(guest.scene.finished)
	host.scene.inline_layer = extra
	host.scene.load_scene()
	await until(func(): return guest.scene.get_dancer("second") and guest.scene.is_playing())
	var music = guest.scene.find_children("Music", "", true, false)[0]
	await until(func(): return music.playing and absf(music.get_playback_position() - guest.scene.time) < 0.2)
	near(music.pitch_scale, 2, 0.011)
	host.scene.seek(34)
	await until(func(): return ends.size() == 1)
	equal([guest.scene.get_problems(), host.sync.get_problems()], [[], []])
	host.scene.unload()
	await until(func(): return guest.scene.get_dancer_names().is_empty())


func test_transitions_and_weights_reach_guests_early_and_late_without_a_pop():
	await start()
	var early = await new_guest("early")
	var player = host.scene.get_player("lead")
	var dance = player.motion
	var track = player.get_track("arm")
	track.mask = ["Spine"]
	track.loop_mode = VmdPlayer.LOOP_PINGPONG
	track.transition_to(DanceMotion.load_from_file(scratch.path_join("host/moves/strike.vmd")).mirrored(), 0.3)
	await until(func(): return early.scene.get_player("lead").get_track("arm").get_motion() != null)
	player.transition_to(dance.mirrored(), 0.3)
	player.queue(dance, 0.3)
	track.weight = 0.6
	var late = await new_guest("late")
	for seconds in [host.scene.time + 2, 0.0]:
		host.scene.pause()
		host.scene.seek(seconds)
		for guest in [early, late]:
			await agree(guest)
			await same_pose(guest)


func test_an_edited_motion_and_a_retry_reach_a_guest():
	await start()
	var guest = await new_guest()
	var player = host.scene.get_player("lead")
	var strike = DanceMotion.load_from_file(scratch.path_join("host/moves/strike.vmd"))
	host.scene.pause()
	host.scene.seek(3)
	player.transition_to(DanceMotion.merge([player.motion.trimmed(11, 15).retimed(0.5), strike.trimmed(0, 0.3)]), 0.1)
	host.scene.seek(5)
	await until(func(): return absf(guest.scene.get_player("lead").get_length() - 8) < 1e-3)
	await agree(guest)
	await same_pose(guest)
	host.scene.clear_transitions()
	await until(func(): return guest.scene.get_player("lead").get_length() == 36)
	await same_pose(guest)
	equal([guest.sync.get_problems(), host.sync.get_problems()], [[], []])


func test_a_guest_counts_in_with_its_host():
	await start()
	var guest = await new_guest()
	guest.scene.tempo = 120
	var beats = record(guest.scene.beat_reached)
	host.scene.count_in = 1.4
	host.scene.stop()
	await until(func(): return guest.scene.time == -1.4)
	beats.clear()
	host.scene.play()
	await until(func(): return [1] in beats)
	equal(beats.slice(0, 4), [[-2], [-1], [0], [1]])


func test_only_a_guest_with_the_hosts_leave_controls_playback():
	await start()
	var guest = await new_guest()
	var refusals = record(host.sync.message_refused)
	guest.scene.pause()
	guest.sync.rpc_id(1, "_receive", PackedByteArray([1, 2, 1]))
	await until(func(): return refusals.size() == 1)
	check(
		(
			"control" in refusals[0][1]
			and host.scene.is_playing()
			and guest.scene.is_playing()
			and not guest.sync.has_control()
		)
	)
	host.sync.grant_control(guest.id())
	await until(guest.sync.has_control)
	guest.scene.pause()
	guest.scene.seek(7)
	guest.scene.speed_scale = 0.5
	await until(func(): return guest.scene.time == 7 and host.scene.speed_scale == 0.5)
	equal([host.scene.time, host.scene.is_playing()], [7.0, false])


func test_the_host_waits_for_slow_guests_but_not_for_one_that_cannot_load():
	expect_log("next.json: there is no such file")
	await start()
	var guests = [await new_guest("slow"), await new_guest("lacking")]
	var loads = record(host.sync.peer_loaded)
	var all_loaded = record(host.sync.all_loaded)
	write("slow/next.json", SHOW)
	host.sync.wait_for_guests = 60
	guests[0].sync.set_process(false)
	host.scene.layers = [write("host/next.json", SHOW)]
	host.scene.load_scene()
	await until(func(): return [guests[1].id(), ERR_FILE_NOT_FOUND] in loads and host.scene.is_playing())
	await frames(20)
	equal([host.scene.time, all_loaded], [0.0, []])
	has_problem(guests[1].scene, ["next.json", "no such file"])
	guests[0].sync.set_process(true)
	await until(func(): return guests[0].scene.time > 0.1 and all_loaded.size() == 1)


func test_no_path_from_a_host_leaves_the_guests_parent_path():
	expect_log("it lies outside the scene's folders")
	expect_log("a peer may only choose a model file")
	await start()
	var guest = await new_guest()
	write("private/show.json", SHOW)
	write("private/avatar.vrm", FileAccess.get_file_as_bytes(fixture("avatar.vrm")))
	host.scene.layers = ["../private/show.json", "show.json"]
	host.scene.inline_layer = {"Motions": {"spy": dancer("../private/avatar.vrm")}}
	host.scene.load_scene()
	host.stand("res://demo/studio.tscn", Vector3.ZERO)
	await until(func(): return errors(guest.scene).size() == 2 and guest.sync.get_problems())
	for path in ["show.json", "avatar.vrm"]:
		has_problem(guest.scene, ["../private/" + path, "outside"])
	has_problem(guest.sync, ["studio.tscn", "model file"])


func test_visitors_have_their_hands_on_their_trackers_and_can_share_a_dancer():
	await start()
	var peers = [host, await new_guest("one"), await new_guest("two")]
	for index in 3:
		peers[index].stand("avatar.vrm", Vector3(index, 0, 3))
	peers[2].trackers[0].rotation.x = -0.6
	peers[2].trackers[1].hide()
	for peer in peers:
		for other in peers:
			var is_there = func():
				var visitor = peer.sync.get_visitor_player(other.id())
				return visitor and joint(visitor, "RightHand").distance_to(other.trackers[2].position) < 0.002
			await until(is_there)
			equal(
				world_pose(peer.sync.get_visitor_player(other.id()), "Head").basis.get_scale().x < 0.01,
				peer == other,
				"own head"
			)
	below(joint(host.sync.get_visitor_player(peers[2].id()), "LeftHand").y, 1.05, "an untracked arm hangs")

	var player = host.scene.get_player("lead")
	for index in [1, 2]:
		player.get_track(str(index)).weight = 0.5
		player.get_track(str(index)).transition_to_visitor(peers[index].id(), 0.1)
	for peer in peers:
		await until(
			func(): return distance(turn(peer.scene.get_player("lead"), "Head"), Quaternion(Vector3.RIGHT, 0.3)) < 0.01
		)
		below(absf(joint(peer.scene.get_player("lead"), "Hips").z), 0.1, "it keeps its spot")
	var gone = peers[2].id()
	peers[2].api.multiplayer_peer.close()
	await until(func(): return peers[1].sync.get_visitor_player(gone) == null)


func test_an_mmd_model_dances_for_guests_and_can_be_a_visitor():
	expect_log("it is shown without the texture")
	for folder in ["host", "guest"]:
		write(folder + "/avatar.pmx", FileAccess.get_file_as_bytes(fixture("mmd/avatar.pmx")))
	await start()
	var guest = await new_guest()
	host.scene.inline_layer = {"Motions": {"lead": {"Model": {"ModelFilePath": "avatar.pmx"}}}}
	host.scene.load_scene()
	var is_mmd = func(player): return player and player.get_skeleton().find_bone("センター") >= 0
	await until(func(): return is_mmd.call(guest.scene.get_player("lead")) and guest.scene.is_playing())
	host.scene.pause()
	await agree(guest)
	await same_pose(guest)
	guest.stand("avatar.pmx", Vector3(1, 0, 3))
	var is_there = func():
		var visitor = host.sync.get_visitor_player(guest.id())
		return is_mmd.call(visitor) and joint(visitor, "RightHand").distance_to(guest.trackers[2].position) < 0.002
	await until(is_there)


func test_malformed_misdirected_and_flooding_messages_cost_only_their_sender():
	await start()
	var good = await new_guest("good")
	var bad = await new_guest("bad")
	var bad_id = bad.id()
	var refusals = record(host.sync.message_refused)
	var misdirected = record(good.sync.message_refused)
	var left = record(good.sync.peer_left)
	var endless_ping = PackedByteArray([1, 0, 0]) + PackedFloat64Array([INF]).to_byte_array()
	var huge = PackedByteArray()
	huge.resize(5000)
	for case in [
		[endless_ping, "out of range"],
		[huge, "too large"],
		[{"a": Vector3.UP}, "malformed"],
		[PackedByteArray([9, 0]), "version"]
	]:
		# Only one refusal a second is told of.
		await get_tree().create_timer(1.2).timeout
		bad.sync.rpc_id(1, "_receive", case[0])
		await until(func(): return refusals and case[1] in refusals[-1][1], case[1])
	bad.sync.rpc_id(good.id(), "_receive", PackedByteArray([1, 0]))
	await until(func(): return misdirected == [[bad_id, "only the host may send to a guest"]])
	for count in 2000:
		bad.sync.rpc_id(1, "_receive", PackedByteArray([1, 1, 0, 0]))
	await until(func(): return left == [[bad_id]])
	check("dropped" in refusals[-1][1], str(refusals[-1]))
	host.scene.seek(20)
	await agree(good)


func test_a_killed_guest_and_a_host_that_leaves_and_comes_back():
	await start()
	var guest = await new_guest()
	var joined = record(host.sync.peer_loaded)
	var arguments = ["--headless", "--quiet", "--xr-mode", "off", "--path", ProjectSettings.globalize_path("res://")]
	arguments += ["-s", "res://tests/support/guest.gd", "--", str(port), guest.scene.parent_path]
	var process = OS.create_process(OS.get_executable_path(), arguments)
	await until(func(): return joined.any(func(each): return each[0] != guest.id()))
	var left = record(guest.sync.peer_left)
	host.api.multiplayer_peer.get_peer(joined[-1][0]).set_timeout(4, 300, 1000)
	OS.kill(process)
	await until(func(): return left == [[joined[-1][0]]])

	var ends = record(guest.sync.host_left)
	host.api.multiplayer_peer.close()
	await until(func(): return ends.size() == 1)
	var time = guest.scene.time
	await until(func(): return guest.scene.time > time + 0.1 and guest.sync.has_control(), "it plays on")
	host.scene.seek(25)
	guest.join(host.host())
	await agree(guest)


func same_pose(guest, what = ""):
	await until(
		func(): return distance(joints(guest.scene.get_player("lead")), joints(host.scene.get_player("lead"))) < 1e-3,
		what
	)


func test_guests_follow_a_time_that_the_hosts_game_drives():
	await start()
	var guest = await new_guest()
	host.scene.pause()
	var began = Time.get_ticks_msec()
	var is_following = func():
		host.scene.time = 0.0005 * (Time.get_ticks_msec() - began)
		return (
			guest.scene.is_playing()
			and guest.scene.speed_scale == 0.5
			and absf(guest.scene.time - host.scene.time) < 0.03
		)
	await until(is_following)
	host.scene.clock_mode = VmdPlayer.CLOCK_MANUAL
	host.scene.play()
	host.scene.advance(3)
	await until(func(): return guest.scene.time == host.scene.time and not guest.scene.is_playing())


func test_a_pause_within_a_fade_and_a_long_queue_are_the_same_everywhere():
	await start()
	var guest = await new_guest()
	var player = host.scene.get_player("lead")
	var strike = DanceMotion.load_from_file(scratch.path_join("host/moves/strike.vmd"))
	host.scene.seek(10)
	await agree(guest)
	player.transition_to(strike, 20)
	for index in 1500:
		player.queue(strike, 0.1)
	await until(func(): return guest.scene.get_player("lead").motion.get_length() == strike.get_length())
	host.scene.pause()
	host.scene.seek(10.6)
	await same_pose(guest)
	var late = new_peer("late")
	late.join(port)
	await until(func(): return late.scene.time == 10.6)
	await same_pose(late)
	equal(host.sync.get_problems(), [])


func test_a_peer_that_gives_up_its_scene_leaves_and_may_come_back():
	await start()
	var guest = await new_guest()
	var track = host.scene.get_player("lead").get_track("visitor")
	var ends = record(host.scene.get_player("lead").transition_finished)
	track.transition_to_visitor(guest.id(), 0.1)
	await until(func(): return ends.size() == 1)
	var left = [record(host.sync.peer_left), record(guest.sync.host_left)]
	guest.sync.scene = null
	await until(func(): return left[0] == [[guest.id()]] and ends.size() == 2, "its track fades out")
	var all_loaded = record(host.sync.all_loaded)
	host.scene.load_scene()
	await until(func(): return all_loaded.size() == 1)
	guest.sync.scene = guest.scene
	await until(func(): return guest.sync.get_peers().size() == 1)

	host.sync.scene = null
	await until(func(): return left[1].size() == 2 and guest.sync.has_control() and guest.sync.get_peers().is_empty())
	host.scene.seek(20)
	host.sync.scene = host.scene
	await agree(guest)
	host.stand("avatar.vrm", Vector3.ZERO)
	host.api.multiplayer_peer.disconnect_peer(guest.id())
	await until(func(): return left[1].size() == 3)


func test_layers_that_are_too_large_to_send_are_a_problem_on_both_sides():
	expect_log("too large")
	await start()
	var guest = await new_guest()
	host.sync.wait_for_guests = 60
	host.scene.inline_layer = {"Options": {"text": "x".repeat(70000)}}
	host.scene.load_scene()
	await until(func(): return host.scene.time > 0.1 and guest.scene.get_dancer_names().is_empty())
	for peer in [host, guest]:
		has_problem(peer.sync, ["inline_layer", "too large"])


func test_a_motion_from_the_web_is_downloaded_once():
	await start()
	var server = preload("res://tests/support/http_server.gd").new()
	add_child(server)
	set_setting("odori/web/cache_folder", scratch.path_join("downloads"))
	server.routes["/dance.vmd"] = server.response(FileAccess.get_file_as_bytes(fixture("dance.vmd")))
	host.scene.inline_layer = {"Motions": {"lead": dancer("avatar.vrm", server.url("/dance.vmd"))}}
	host.scene.load_scene()
	await host.scene.load_finished
	var guest = await new_guest()
	var own = guest.scene.get_player("lead").motion
	host.scene.get_player("lead").transition_to(host.scene.get_player("lead").motion.mirrored(), 0.1)
	await until(func(): return guest.scene.get_player("lead").motion == own.mirrored())
	equal(server.requests.size(), 2)


func test_it_works_over_websocket():
	await start()
	var spare = TCPServer.new()
	spare.listen(0, "127.0.0.1")
	port = spare.get_local_port()
	spare.stop()
	var guest = new_peer("guest")
	var sockets = [WebSocketMultiplayerPeer.new(), WebSocketMultiplayerPeer.new()]
	sockets[0].create_server(port, "127.0.0.1")
	sockets[1].create_client("ws://127.0.0.1:%d" % port)
	host.api.multiplayer_peer = sockets[0]
	guest.api.multiplayer_peer = sockets[1]
	host.scene.seek(12)
	await agree(guest)
	equal(guest.scene.get_dancer_names(), PackedStringArray(["lead"]))


func test_an_update_reaches_a_guest_in_place():
	await start()
	var guest = await new_guest()
	var player = guest.scene.get_player("lead")
	var lead = {"Model": {"Position": [0, 0, 2]}, "Animation": {"Mirror": true}}
	host.scene.inline_layer = {"Motions": {"lead": lead, "second": dancer()}, "Look": {}}
	host.scene.update_scene()
	await until(func(): return guest.scene.get_player("second") != null)
	equal([guest.scene.get_player("lead"), guest.scene.get_definition()], [player, host.scene.get_definition()])
	host.scene.pause()
	host.scene.seek(10)
	await agree(guest)
	await frames(20)
	near(joints(player), joints(host.scene.get_player("lead")), 1e-3)
