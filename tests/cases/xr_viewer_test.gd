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
	viewer.start_with = [fixture("scene.json")]
	add_child(viewer)
	for hand in ["left_hand", "right_hand"]:
		trackers.append(XRControllerTracker.new())
		trackers[-1].name = hand
		XRServer.add_tracker(trackers[-1])
	runtime = Runtime.new()
	viewer.enter_xr(runtime)
	headset = viewer.headset
	await loaded()


func _exit_tree():
	trackers.map(XRServer.remove_tracker)


func loaded():
	while await viewer.dance.load_finished == ERR_SKIP:
		pass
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
	var aim = Transform3D(Basis.IDENTITY, Vector3(0.2, 1.1, -0.2))
	aim = aim.looking_at(headset.rig.to_local(panel.to_global(Vector3(pixel.x, -pixel.y, 0))))
	trackers[1].set_pose("aim", aim, Vector3.ZERO, Vector3.ZERO, XRPose.XR_TRACKING_CONFIDENCE_HIGH)
	await frames(2)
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
	headset.library.folder = scratch.path_join("usb")
	for press in [true, false, true, false]:
		await hold(0, "by_button", press)
	await click(headset.get_node("%Transport/Play"))
	await click(headset.get_node("%Transport/Scrub"))
	check(not viewer.dance.is_playing())
	near(viewer.dance.time, 18, 0.5)
	await picture("menu")

	var tabs = headset.library.get_child(0)
	var loads = record(viewer.dance.load_finished)
	for tab in [0, 2]:
		var bar = tabs.get_tab_bar()
		await click(bar, bar.get_tab_rect(tab).get_center() / bar.size)
		loads.clear()
		await click(tabs.get_current_tab_control(), Vector2(0.1, 0.06))
		while not loads:
			await frames(1)
	equal([viewer.dance.get_dancer_names(), viewer.dance.get_length()], [PackedStringArray(["solo"]), 2.0])
	equal(tabs.get_node("Avatars").get_item_text(0), "mine/ゆず.vrm")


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
	check(not headset.get_node("%Passthrough").visible)
	for is_on in [true, false]:
		headset.get_node("%Passthrough").button_pressed = is_on
		equal([get_viewport().transparent_bg, viewer.dance.get_background("stage").visible], [is_on, not is_on])


func test_a_link_opens_only_after_asking():
	await start()
	var server = HttpServer.new()
	add_child(server)
	var scene = {"Motions": {"web": dancer("res://demo/sample/avatar.vrm", "")}}
	server.routes["/a.json"] = HttpServer.response(JSON.stringify(scene))
	viewer.offer_link("odori://open?url=" + server.url("/a.json").uri_encode())
	await frames(5)
	var dialog = viewer.dialogs.get_child(0)
	check("127.0.0.1" in dialog.dialog_text and server.requests.is_empty())
	await picture("link")
	var loads = record(viewer.dance.load_finished)
	await click(dialog.get_ok_button())
	while not loads:
		await frames(1)
	equal(viewer.dance.get_dancer_names(), PackedStringArray(["web"]))
	for address in ["/etc/a.json", "file:///a.json", "res://a.json", "https://good.example@bad.example/a.zip", ""]:
		equal(Links.address_of("odori://open?url=" + address.uri_encode()), "", address)
	equal(
		Links.address_of("odori://open/?url=https://a.example/b%20c.zip?x=1&y=2"), "https://a.example/b%20c.zip?x=1&y=2"
	)


func test_text_is_typed_by_pointing():
	await start()
	var answers = []
	viewer.dialogs.ask_text("Password", false, answers.append)
	var dialog = viewer.dialogs.get_child(0)
	var buttons = dialog.find_children("*", "Button", true, false)
	for key in ["a", "7", "Del", "Aa", "b", "OK"]:
		await click(buttons.filter(func(button): return button.text == key)[0])
	equal(answers, ["aB"])


func test_join_is_on_the_menu_and_the_controllers_become_hands():
	await start()
	await click(headset.get_node("%TogetherBar/Join"))
	check("address" in viewer.dialogs.get_child(0).title)
	viewer.together.host(0, "127.0.0.1")
	trackers[1].set_pose(
		"aim",
		Transform3D(Basis.IDENTITY, Vector3(0.25, 1.2, -0.35)),
		Vector3.ZERO,
		Vector3.ZERO,
		XRPose.XR_TRACKING_CONFIDENCE_HIGH
	)
	var player = (await viewer.together.sync.visitor_appeared)[1]
	await frames(3)
	near(joint(player, "RightHand"), headset.rig.hands[1].get_node("Wrist").global_position, 0.002)
	runtime.session_visible.emit()
	check(viewer.dance.is_playing(), "friends are not kept waiting")
	viewer.together.leave()
