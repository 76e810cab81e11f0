extends "res://tests/support/case.gd"
## Runs: rendered, real-time

var viewer


func start(paths):
	viewer = load("res://demo/viewer.tscn").instantiate()
	viewer.start_with = paths
	add_child(viewer)
	await loaded()


func loaded():
	while await viewer.dance.load_finished == ERR_SKIP:
		pass
	await frames(2)


func drop(paths):
	get_window().files_dropped.emit(PackedStringArray(paths))
	await loaded()


func press(key):
	for is_down in [true, false]:
		var event = InputEventKey.new()
		event.keycode = key
		event.pressed = is_down
		Input.parse_input_event(event)
	await frames(2)


func answer(text = ""):
	await frames(2)
	var dialog = viewer.dialogs.get_child(0)
	for line in dialog.find_children("*", "LineEdit", true, false):
		line.text = text
	dialog.get_ok_button().pressed.emit()


func captions(kind):
	return (
		viewer
		. dance
		. get_credits()
		. filter(func(credit): return credit.kind == kind)
		. map(func(credit): return credit.caption)
	)


func test_keys_and_controls_drive_the_dance():
	await start([fixture("scene.json")])
	check(viewer.dance.is_playing() and "Rainbow Steps" in viewer.get_node("%Captions/Text").text)
	await press(KEY_SPACE)
	await press(KEY_HOME)
	for count in 2:
		await press(KEY_RIGHT)
	equal([viewer.dance.is_playing(), viewer.dance.time], [false, 10.0])
	await picture("viewer")
	await press(KEY_C)
	equal(get_viewport().get_camera_3d(), viewer.dance.get_camera())
	viewer.get_node("%Speed").value = 0.5
	viewer.get_node("%Offset").value = -80
	viewer.get_node("%Loop").button_pressed = false
	equal([viewer.dance.speed_scale, viewer.dance.audio_offset, viewer.dance.loop], [0.5, -0.08, false])
	viewer.dance.load_scene()
	viewer.get_node("%Cancel").pressed.emit()
	equal(await viewer.dance.load_finished, ERR_SKIP)


func test_dancers_blink_and_no_light_burns_their_skin():
	await start([fixture("scene.json")])
	for dancer_name in viewer.dance.get_dancer_names():
		check(viewer.dance.get_player(dancer_name).auto_blink)
	var ambient = viewer.get_node("Studio/Environment").environment.ambient_light_energy
	for color in [null, Color(0.6, 0.6, 0.6), Color.WHITE]:
		var shot = Vmd.new().camera(0, Vector3.UP, -9)
		if color:
			shot.light(0, color, Vector3(-0.5, -1, 0.5))
		await drop([write("%s.vmd" % str(color).md5_text(), shot.bytes())])
		equal(viewer.dance.get_light() == null, color == null)
		var total = ambient
		for light in viewer.find_children("*", "DirectionalLight3D", true, false):
			total += light.light_energy * light.light_color.srgb_to_linear().r * int(light.is_visible_in_tree())
		near(total, 1.0, 0.02, str(color))


func test_a_dropped_pmx_is_a_dancer_or_a_stage_by_its_bones():
	await start([fixture("scene.json")])
	var stage = write("stage.pmx", preload("res://tests/support/pmx.gd").new().surface(PlaneMesh.new()).bytes())
	await drop([fixture("mmd/avatar.pmx"), stage])
	var definition = viewer.dance.get_definition()
	equal(definition.BackGrounds.stage.ModelFilePath, stage)
	equal(definition.Motions.left.Model.ModelFilePath, fixture("mmd/avatar.pmx"))
	equal([errors(viewer.dance), viewer.get_node("Studio/KeyLight").light_energy], [[], 1.0])
	await picture("mmd")


func test_dropped_files_swap_their_part_and_layers_stack():
	expect_log("ミク.pmx")
	await start([fixture("scene.json")])
	viewer.chosen_dancer = "left"
	var face = write("face.vmd", Vmd.new().morph("お", 0, 1).bytes())
	await drop([fixture("avatar_right.vrm"), face, write("shot.vmd", Vmd.new().camera(0, Vector3.UP, -9).bytes())])
	equal(captions("model"), ["Momo", "Yuzu", "Yuzu"])
	equal(
		[viewer.dance.get_player("left").get_expression("oh"), viewer.dance.get_player("left").get_length()],
		[1.0, 36.0]
	)
	check(viewer.dance.camera_fit)
	viewer.dance.camera_fit = false
	near(viewer.dance.get_camera().position, Vector3(0, 0.08, 0.72), 1e-5)
	viewer.add_layer(write("more.json", {"Motions": {"right": {"Model": {"ModelFilePath": "ミク.pmx"}}}}))
	await loaded()
	check(viewer.get_node("%Messages").visible and "ミク.pmx" in viewer.get_node("%Messages").text)
	TranslationServer.set_locale("ja")
	await picture("problems")
	TranslationServer.set_locale("en")


func test_a_dropped_motion_pack_is_danced_by_those_on_stage():
	await start([fixture("scene.json")])
	write("pack/b.vmd", Vmd.new().bone("センター", 0).bone("センター", 60, Vector3.UP).bytes())
	write("pack/a.vmd", Vmd.new().morph("お", 0, 1).morph("お", 60, 1).bytes())
	await drop([scratch.path_join("pack")])
	equal([viewer.dance.get_problems(), viewer.dance.get_dancer_names().size()], [[], 3])
	var player = viewer.dance.get_player("left")
	equal([player.get_length(), player.get_expression("oh")], [2.0, 1.0])


func test_an_arrangement_is_saved_as_json_or_as_a_zip_with_a_password():
	expect_log("password")
	var bytes = FileAccess.get_file_as_bytes(fixture("avatar_left.vrm")).hex_encode()
	var terms = ['"allowRedistribution":true', '"allowRedistribution":null'].map(
		func(text): return text.to_utf8_buffer().hex_encode()
	)
	await start([fixture("scene.json")])
	await drop([write("private.vrm", bytes.replace(terms[0], terms[1]).hex_decode())])
	for file in ["out/show.json", "out/show.zip"]:
		viewer.save(write(file, ""), "secret" if file.ends_with("zip") else "")
		check("Sora" in viewer.dialogs.get_child(0).dialog_text, "it warns of the licence")
		await answer()
		equal(await viewer.saved, "Saved.")
		await drop([scratch.path_join(file)])
		if file.ends_with("zip"):
			await answer("secret")
			await loaded()
		equal([captions("model"), viewer.dance.get_problems()], [["Sora", "Sora", "Sora"], []])
		check(
			(
				viewer.dance.get_camera()
				and viewer.dance.get_background("stage")
				and captions("music") == ["Rainbow Steps"]
			)
		)


func test_it_listens_only_when_asked_shows_visitors_and_explains_a_failed_join():
	# A generated name cannot be given to another node.
	name = "Case"
	await start(["res://demo/sample/scene.json"])
	var bar = viewer.get_node("%TogetherBar")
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
	viewer.get_node("%ShowLibrary").button_pressed = true
	await picture("together")
	check("2 here" in bar.get_node("Status").text)
	guest.free()
	bar.get_node("Leave").pressed.emit()
	bar.get_node("Join").pressed.emit()
	await answer("127.0.0.1:%d" % port)
	var message = await viewer.together.failed
	check(str(port) in message and "firewall" in message and bar.get_node("Host").visible, message)
