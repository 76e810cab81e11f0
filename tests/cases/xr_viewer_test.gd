extends "res://tests/support/case.gd"
## Runs: rendered

const HttpServer = preload("res://tests/support/http_server.gd")
const Links = preload("res://demo/links.gd")

var viewer
var headset
var runtime
var trackers = []


## A runtime that only has a session's signals and a choice of blending. `cargo xtask headset` runs a real one.
class Runtime:
	extends XRInterfaceExtension

	signal session_visible
	signal session_stopping
	signal session_focussed


func start():
	viewer = load("res://demo/viewer.tscn").instantiate()
	viewer.get_node("Settings").path = write("settings.json", {"language": "en", "library_folder": scratch + "/usb"})
	viewer.start_with = [fixture("scene.json")]
	add_child(viewer)
	for hand in ["left_hand", "right_hand"]:
		trackers.append(XRControllerTracker.new())
		trackers[-1].name = hand
		XRServer.add_tracker(trackers[-1])
	runtime = Runtime.new()
	viewer.enter_xr(runtime)
	headset = viewer.headset
	# A software driver draws slowly, so the world is drawn only for pictures.
	get_viewport().disable_3d = true
	await loaded()


func picture(file):
	get_viewport().disable_3d = false
	await super(file)
	get_viewport().disable_3d = true


func _exit_tree():
	trackers.map(XRServer.remove_tracker)


func loaded():
	await frames(2)
	await until(func(): return not viewer.is_loading())
	await frames(2)


func control_named(text):
	var controls = headset.menu.find_children(text, "Control", true, false)
	return controls.filter(func(control): return control.is_visible_in_tree())[0]


func open_tab(title):
	var bar = headset.menu.tabs.get_tab_bar()
	await click(bar, bar.get_tab_rect(headset.menu.TABS.find(title)).get_center() / bar.size)


func click_item(list, index):
	await frames(2)
	await click(list, list.get_item_rect(index).get_center() / list.size)


## `hand` and `target` are in the world.
func aim(hand, target, roll = 0.0):
	var pose = Transform3D(Basis.IDENTITY, headset.rig.to_local(hand)).looking_at(headset.rig.to_local(target))
	pose = Transform3D(pose.basis * Basis(Vector3.BACK, roll), pose.origin / XRServer.world_scale)
	trackers[1].set_pose("aim", pose, Vector3.ZERO, Vector3.ZERO, XRPose.XR_TRACKING_CONFIDENCE_HIGH)
	await frames(2)


func hold(hand, action, value, count = 2):
	trackers[hand].set_input(action, value)
	await frames(count)


func click(control, at = Vector2(0.5, 0.5)):
	await frames(2)
	var panel = headset.panel
	var pixel = control.global_position + control.size * at
	if control.get_viewport() is Window:
		pixel += Vector2(control.get_viewport().position)
	pixel = (2 * pixel - Vector2(panel.viewport.size) / 2) * panel.pixel_size
	var hand = headset.rig.to_global(Vector3(0.2, 1.1, -0.2) * XRServer.world_scale)
	await aim(hand, panel.to_global(Vector3(pixel.x, -pixel.y, 0)))
	await hold(1, "trigger_click", true)
	await hold(1, "trigger_click", false)


func test_sticks_walk_where_the_head_faces_and_turn_in_steps_about_it():
	await start()
	var head = headset.rig.head
	equal(get_viewport().get_camera_3d(), head)
	equal(viewer.dance.get_player("lead").gaze_mode, VmdPlayer.GAZE_CAMERA)
	head.position.x = 1
	await hold(1, "primary", Vector2(1, 0), 10)
	near(head.global_rotation_degrees.y, -30, 1e-3, "one step while held")
	near(head.global_position, Vector3(1, 1.6, 3), 1e-4)
	for push in [0, 1, 0, 1, 0]:
		await hold(1, "primary", Vector2(push, 0))
	await hold(0, "primary", Vector2(0, 1), 20)
	near(head.global_position, Vector3(1.5, 1.6, 3), 0.03, "a third of a second along +X")


func test_the_pointer_seeks_and_combines_files_from_the_folder():
	await start()
	write("usb/mine/ゆず.vrm", FileAccess.get_file_as_bytes(fixture("avatar_right.vrm")))
	write("usb/show.json", {"Motions": {"solo": dancer("mine/ゆず.vrm", "")}})
	write("usb/nod.vmd", Vmd.new().bone("頭", 60, Vector3.ZERO, Quaternion(Vector3.RIGHT, 0.4)).bytes())
	await click(control_named("Look for new files"))
	for press in [true, false, true, false]:
		await hold(0, "by_button", press)
	await click(control_named("Play or pause"))
	await click(control_named("Scrubber"))
	check(not viewer.dance.is_playing())
	near(viewer.dance.time, 18, 0.5)
	await picture("menu")

	for index in [0, 2]:
		await click_item(control_named("Files"), index)
		await click(control_named("Use"))
		await loaded()
	equal([viewer.dance.get_dancer_names(), viewer.dance.get_length()], [PackedStringArray(["solo"]), 2.0])
	equal(control_named("Files").get_item_text(1), "ゆず")
	await click_item(control_named("Files"), 0)
	await click(control_named("Add to the playlist"))
	await open_tab("Playlists")
	await click(control_named("Play"))
	await until(func(): return viewer.playlists.position == 0 and not viewer.is_loading())
	await open_tab("Look")
	await click(control_named("Night"))
	equal(get_world_3d().environment.sky.sky_material.sky_top_color.to_html(false), "070a1f")
	for title in headset.menu.TABS:
		await open_tab(title)
		RenderingServer.force_draw()
		headset.panel.viewport.get_texture().get_image().save_png(scratch.path_join("menu-%s.png" % title.to_lower()))
		equal(headset.menu.size, Vector2(headset.panel.viewport.size_2d_override), title)


func test_a_dancer_is_grabbed_and_placed_at_full_size_and_on_a_table_top():
	await start()
	viewer.dance.stop()
	var node = viewer.dance.get_dancer("left")
	var home = node.transform
	var standing = headset.rig.head.global_position
	for scale in [1.0, 8.0]:
		var hand = headset.rig.head.global_position + Vector3(0.2, -0.2, -0.2) * scale
		var hips = joint(viewer.dance.get_player("left"), "Hips")
		var step = Vector3(-0.4, 0, 0.6)
		await aim(hand, hips)
		await hold(1, "grip_click", true)
		await aim(hand + step / 2, hips + step / 2)
		await aim(hand + step + Vector3.UP, hips + step + Vector3.UP, deg_to_rad(15))
		await hold(1, "grip_click", false)
		await aim(hand, hips)
		near(node.position, home.origin + step, 0.002)
		near(node.rotation_degrees.y, 30, 0.1)
		near(viewer.dance.get_definition().Motions.left.Model.Position[2], node.position.z, 1e-6)
		await click(control_named("Undo"))
		check(node.transform.is_equal_approx(home), "one step of undo")
		await click(headset.menu.table_top)
		if scale == 1:
			near(headset.rig.head.global_position / XRServer.world_scale, Vector3(0, 0.45, 0.7), 1e-4)
			headset.rig.head.rotation.x = -0.45
			await picture("table")
	equal(XRServer.world_scale, 1.0)
	near(headset.rig.head.global_position, standing, 1e-4)


func test_the_dance_waits_while_the_headset_is_off():
	await start()
	runtime.session_visible.emit()
	runtime.session_stopping.emit()
	check(not viewer.dance.is_playing())
	runtime.session_focussed.emit()
	check(viewer.dance.is_playing())
	await hold(1, "ax_button", true)
	runtime.session_visible.emit()
	runtime.session_focussed.emit()
	check(not viewer.dance.is_playing(), "what the user paused stays paused")


func test_passthrough_hides_the_stage_and_is_offered_only_where_it_exists():
	await start()
	check(not headset.menu.passthrough.visible)
	for is_on in [true, false]:
		headset.menu.passthrough.button_pressed = is_on
		equal([get_viewport().transparent_bg, viewer.dance.get_background("stage").visible], [is_on, not is_on])
		equal(headset.rig.head.environment != null, is_on, "the sky gives way to the room")


func test_a_link_opens_only_after_asking():
	await start()
	var server = HttpServer.new()
	add_child(server)
	var scene = {"Motions": {"web": dancer("res://demo/sample/avatar.vrm", "")}}
	server.routes["/a.json"] = HttpServer.response(JSON.stringify(scene))
	viewer.offer_link("odori://open?url=" + server.url("/a.json").uri_encode())
	await frames(5)
	var dialog = viewer.dialogs.current
	check("127.0.0.1" in dialog.get_node("Text").text and server.requests.is_empty())
	await picture("link")
	await click(dialog.get_ok_button())
	await loaded()
	equal(viewer.dance.get_dancer_names(), PackedStringArray(["web"]))
	for address in ["/etc/a.json", "file:///a.json", "res://a.json", "https://good.example@bad.example/a.zip", ""]:
		equal(Links.address_of("odori://open?url=" + address.uri_encode()), "", address)
	equal(
		Links.address_of("odori://open/?url=https://a.example/b%20c.zip?x=1&y=2"), "https://a.example/b%20c.zip?x=1&y=2"
	)


func test_text_is_typed_by_pointing():
	await start()
	await click(control_named("Search"))
	var dialog = viewer.dialogs.current
	var buttons = dialog.find_children("*", "Button", true, false)
	for key in ["a", "7", "Del", "Aa", "b", "OK"]:
		await click(buttons.filter(func(button): return button.text == key)[0])
	equal(control_named("Search").text, "aB")


func test_join_is_on_the_menu_and_the_controllers_become_hands():
	await start()
	await open_tab("Friends")
	await click(control_named("Join…"))
	check("address" in viewer.dialogs.current.title)
	viewer.together.host(0, "127.0.0.1")
	trackers[1].set_pose(
		"aim",
		Transform3D(Basis.IDENTITY, Vector3(0.25, 1.2, -0.35)),
		Vector3.ZERO,
		Vector3.ZERO,
		XRPose.XR_TRACKING_CONFIDENCE_HIGH
	)
	headset.governor.level = headset.governor.Level.HALF_RATE_PHYSICS
	var player = (await viewer.together.sync.visitor_appeared)[1]
	await frames(3)
	equal([player.outlines_enabled, player.springs_half_rate], [false, true], "a visitor gives up what dancers have")
	near(joint(player, "RightHand"), headset.rig.hands[1].get_node("Wrist").global_position, 0.002)
	runtime.session_visible.emit()
	check(viewer.dance.is_playing(), "friends are not kept waiting")
	viewer.together.leave()


func test_late_frames_cost_outlines_then_shadows_then_physics_and_a_quiet_spell_brings_them_back():
	await start()
	var governor = headset.governor
	var notices = record(viewer.noticed)
	governor.set_process(false)
	var run = func(seconds, rate):
		for frame in int(seconds * rate):
			governor.count_frame(1.0 / rate)
	var kept = func():
		var player = viewer.dance.get_player(viewer.dance.get_dancer_names()[0])
		var light = viewer.dance.find_child("KeyLight", true, false)
		return [player.outlines_enabled, light.shadow_caster_mask != 0, not player.springs_half_rate]
	governor.count_frame(3.0)
	run.call(3.5, 72)
	equal(kept.call(), [true, true, true], "one long frame")
	for expected in [[false, true, true], [false, false, true], [false, false, false], [false, false, false]]:
		run.call(1.01, 36)
		equal(kept.call(), expected)
	viewer.dance.load_scene()
	await viewer.dance.load_finished
	equal(kept.call(), [false, false, false], "after a load")

	run.call(12, 72)
	equal(kept.call(), [false, false, true])
	run.call(1.01, 36)
	run.call(14, 72)
	equal(kept.call(), [false, false, false], "a failed try doubles the wait")
	run.call(55, 72)
	equal(kept.call(), [true, true, true])
	runtime.session_visible.emit()
	run.call(5, 10)
	equal(kept.call(), [true, true, true], "while the headset is off")
	equal(notices.size(), 3)
