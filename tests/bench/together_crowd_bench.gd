extends "res://tests/support/case.gd"
## What a guest is sent for a few dancers and for many. Both peers are in one process, since only bytes are counted.

const Peer = preload("res://tests/support/peer.gd")
const Relay = preload("res://tests/support/relay.gd")
const TURNS = 3
const SECONDS_PER_TURN = 5


func run():
	var arguments = OS.get_cmdline_user_args()
	if arguments.size() > 1:
		await report(int(arguments[1]))
		return
	# This process has fixed steps, and a session needs real time.
	for count in ["3", "200"]:
		var output = []
		OS.execute(OS.get_executable_path(), ["--headless", "--no-header", "--", arguments[0], count], output, true)
		printraw(output[0])


func report(count):
	Engine.max_fps = 72
	var peers = [Peer.new(), Peer.new()]
	for peer in peers:
		add_child(peer)
		peer.scene.parent_path = fixtures
	var relay = Relay.new(peers[0].host())
	get_tree().process_frame.connect(relay.poll)
	var scene = peers[0].scene
	var dancers = {}
	for index in count:
		dancers["dancer%d" % index] = dancer()
	scene.inline_layer = {"Motions": dancers}
	scene.loop = true
	scene.load_scene()
	peers[1].join(relay.port())
	while not peers[1].scene.is_playing():
		await get_tree().create_timer(3).timeout
	var change_all = func():
		for player in dancers.keys().map(scene.get_player):
			player.transition_to(player.motion.mirrored(), 0.5)
	var rates = [count, await download_rate(relay, func(): pass), await download_rate(relay, change_all)]
	print("%d dancers: %.2f KB/s down, and %.2f when all change motion every 5 s" % rates)
	for peer in peers:
		peer.free()


func download_rate(relay, each_turn):
	var bytes = relay.traffic[0][1]
	var start = Time.get_ticks_msec()
	for turn_number in TURNS:
		each_turn.call()
		await get_tree().create_timer(SECONDS_PER_TURN).timeout
	return float(relay.traffic[0][1] - bytes) / (Time.get_ticks_msec() - start)
