extends "res://tests/support/case.gd"
## A host and seven guests, each a process of its own, through a bad network. This process is the network.

const Peer = preload("res://tests/support/peer.gd")
const Relay = preload("res://tests/support/relay.gd")
const PEERS = 8
## Seconds from the start. The last guest joins late, the host seeks, and then everyone is tracked.
const LATE_JOIN = 14.0
const SEEK = 26.0
const TRACKED = 36.0
const END = 52.0
## No guest can follow a seek or a start before it has heard of it.
const GRACE = 0.5
const WAVE_RADIUS = 0.1
const WAVE_RATE = 5.0

var start = Time.get_unix_time_from_system() + 3


func now():
	return Time.get_unix_time_from_system() - start


func run():
	var arguments = OS.get_cmdline_user_args()
	if arguments.size() > 1:
		start = float(arguments[3])
		await be_peer(int(arguments[1]), int(arguments[2]))
		return
	var spare = UDPServer.new()
	spare.listen(0, "127.0.0.1")
	var host_port = spare.get_local_port()
	spare.stop()
	var relay = Relay.new(host_port)
	for index in PEERS:
		var own = [index, relay.port() if index else host_port, "%.6f" % start].map(func(value): return str(value))
		OS.create_process(OS.get_executable_path(), ["--headless", "--no-header", "--", "together"] + own)
	var counts = []
	for until in [LATE_JOIN, TRACKED - 1, TRACKED + 4, END, END + 3]:
		while now() < until:
			relay.poll()
			OS.delay_usec(400)
		counts.append(relay.traffic.duplicate(true))
	var logs = range(PEERS).map(
		func(index): return FileAccess.open(scratch.path_join(str(index)), FileAccess.READ).get_var()
	)
	report_time("a late join", logs, logs[-1].times[0].x, SEEK)
	report_time("a seek", logs, SEEK, TRACKED)
	report_time("everyone is tracked", logs, TRACKED, END)
	var rate = func(from, way, seconds):
		return (
			range(6).map(func(client): return counts[from + 1][client][way] - counts[from][client][way]).max()
			/ seconds
			/ 1000
		)
	print(
		(
			"Playback, per guest: %.2f KB/s up and %.2f down"
			% [0, 1].map(func(way): return rate.call(0, way, TRACKED - 1 - LATE_JOIN))
		)
	)
	print(
		(
			"A tracked visitor: %.2f KB/s up, and %.1f down for seven others"
			% [0, 1].map(func(way): return rate.call(2, way, END - TRACKED - 4))
		)
	)
	for kind in ["own", "others", "lags"]:
		var values = logs.reduce(func(all, each): return all + each[kind], [])
		var label = {
			"own": "One's own hand from its tracker, mm",
			"others": "Another's hand from its tracker's path, mm",
			"lags": "Another's hand is shown late by, ms"
		}[kind]
		print(
			(
				"%s: median %.1f, p99 %.1f, of %d"
				% [label, 1000 * percentile(values, 0.5), 1000 * percentile(values, 0.99), values.size()]
			)
		)


func percentile(values, share):
	values.sort()
	return values[int(share * (values.size() - 1))]


## The spread is from the peer that is furthest ahead to the one furthest behind, at one instant.
func report_time(event, logs, from, until):
	var spreads = []
	var settled = 0.0
	for step in int(100 * (until - from)):
		var instant = from + step / 100.0
		var leads = logs.map(func(each): return each.times[maxi(each.times.bsearch(Vector2(instant, INF)) - 1, 0)].y)
		leads = leads.map(func(lead): return wrapf(lead - leads[0], -18, 18))
		if leads.max() - leads.min() > 0.02 and instant < from + 3:
			settled = instant - from
		if instant > from + GRACE:
			spreads.append(leads.max() - leads.min())
	var figures = [event, 1000 * percentile(spreads, 0.5), 1000 * percentile(spreads, 0.99), settled]
	print(
		(
			"Scene time across 8 peers after %s: median %.1f ms, p99 %.1f ms; last over 20 ms in the first 3 s at %.2f s"
			% figures
		)
	)


func wave(index, seconds):
	return (
		Vector3(index, 0, 3)
		+ Vector3(0.2, 1.1, 0.15)
		+ Vector3(cos(WAVE_RATE * seconds), sin(WAVE_RATE * seconds), 0) * WAVE_RADIUS
	)


func be_peer(index, port):
	Engine.max_fps = 72
	var peer = Peer.new()
	add_child(peer)
	peer.scene.parent_path = fixtures
	var results = {"times": [], "own": [], "others": [], "lags": []}
	var probe = Probe.new()
	probe.process_priority = 2000
	add_child(probe)
	if index == 0:
		peer.host(port)
		peer.scene.loop = true
		peer.scene.layers = ["scene.json"]
		peer.scene.load_scene()
	var plan = (
		{LATE_JOIN if index == PEERS - 1 else 0.0: peer.join.bind(port)} if index else {SEEK: peer.scene.seek.bind(5.0)}
	)
	plan[TRACKED] = peer.stand.bind("avatar_left.vrm", Vector3(index, 0, 3))
	while now() < END:
		await probe.processed
		if peer.scene.is_playing():
			results.times.append(Vector2(now(), peer.scene.time - now()))
		if now() > TRACKED + 6:
			measure_hands(peer, results)
		peer.trackers[1].position = wave(index, now())
		if plan and now() > plan.keys()[0]:
			plan[plan.keys()[0]].call()
			plan.erase(plan.keys()[0])
	FileAccess.open(scratch.path_join(str(index)), FileAccess.WRITE).store_var(results)
	await get_tree().create_timer(0.5 + 0.2 * (PEERS - index)).timeout


func measure_hands(peer, results):
	results.own.append(
		joint(peer.sync.get_visitor_player(peer.id()), "LeftHand").distance_to(peer.trackers[1].position)
	)
	for other in peer.sync.get_peers():
		var hand = joint(peer.sync.get_visitor_player(other), "LeftHand")
		var from_middle = hand - wave(roundi(hand.x - 0.2), 0) + Vector3.RIGHT * WAVE_RADIUS
		results.others.append(
			Vector2(Vector2(from_middle.x, from_middle.y).length() - WAVE_RADIUS, from_middle.z).length()
		)
		results.lags.append(fposmod(WAVE_RATE * now() - atan2(from_middle.y, from_middle.x), TAU) / WAVE_RATE)


class Probe:
	extends Node

	signal processed

	func _process(_delta):
		processed.emit()
