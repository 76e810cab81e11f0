extends "res://tests/viewer_case.gd"
## Runs: rendered, real-time


func test_it_listens_only_when_asked_shows_visitors_and_explains_a_failed_join():
	# A generated name cannot be given to another node.
	name = "Case"
	await start(["res://demo/sample/scene.json"])
	check(multiplayer.multiplayer_peer is OfflineMultiplayerPeer)
	viewer.together.host(0, "127.0.0.1")
	var port = multiplayer.multiplayer_peer.host.get_local_port()
	# A second peer in this process needs the viewer's paths under a root of its own.
	var guest = preload("res://tests/support/peer.gd").new()
	add_child(guest)
	var holder = guest
	for part in str(viewer.together.get_path()).split("/", false).slice(1):
		holder.add_child(Node.new())
		holder = holder.get_child(-1)
		holder.name = part
	guest.sync.reparent(holder)
	guest.hide()
	guest.sync.visitor_appeared.connect(func(_peer, player): player.get_parent().hide())
	guest.stand("res://demo/sample/avatar_right.vrm", Vector3(-0.7, 0, 0.3))
	guest.join(port)
	await until(func(): return viewer.together.sync.get_visitor_player(guest.id()) and guest.scene.is_playing())
	await open_panel("Friends")
	await picture("together")
	check("2 here" in control_named("Status").text)
	viewer.document.edit(Cast.move.bind(["Motions", "left"], Vector3.BACK))
	await until(func(): return guest.scene.get_dancer("left").position == Vector3.BACK, "a change reaches the guest")
	equal(guest.scene.get_definition(), definition())
	guest.free()
	await click("Leave")
	await click("Join…")
	await answer("127.0.0.1:%d" % port)
	await drop([fixture("avatar.vrm")])
	check("host picks" in control_named("Message").text)
	var message = await viewer.together.failed
	check(str(port) in message and "firewall" in message and control_named("Host"), message)
