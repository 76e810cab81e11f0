extends "res://tests/support/case.gd"
## Folders, zips and loose files with no scene file. How files are chosen is tested without the engine.

const Glb = preload("res://tests/support/glb.gd")


func bytes_of(file):
	return FileAccess.get_file_as_bytes(fixture(file))


## The names mislead, and the lips are saved as MMD saves them: with a key on every bone.
func motion_pack():
	var lips = Vmd.new().morph("お", 0, 0).morph("お", 30, 1).morph("お", 1000, 1)
	for bone in ["センター", "上半身", "左腕", "右腕", "左ひじ"]:
		lips.bone(bone, 0)
	var lamp = Vmd.new().light(0, Color.RED, Vector3.DOWN).light(30, Color.BLUE, Vector3.DOWN)
	return {
		"a_dance.vmd": bytes_of("camera.vmd"),
		"camera.vmd": bytes_of("dance.vmd"),
		"m.vmd": lips.bytes(),
		"n.vmd": lamp.bytes(),
		"song.wav": bytes_of("music.wav"),
		"read me.txt": "再配布禁止".to_utf8_buffer(),
	}


func zipped(file, files):
	var packer = ZIPPacker.new()
	packer.open(scratch.path_join(file))
	for entry in files:
		packer.start_file(entry)
		packer.write_file(files[entry])
	packer.close()
	return scratch.path_join(file)


func listed(path, cache = ModelCache.new()):
	cache.list_pack(path)
	var emitted = await cache.pack_listed
	equal(emitted[0], path)
	return emitted[1]


func test_a_folder_a_zip_and_loose_files_play_the_same_show():
	var files = motion_pack().merged({"z.vrm": bytes_of("avatar.vrm"), "b.glb": bytes_of("stage.glb")})
	var loose = files.keys().map(func(file): return write("pack/" + file, files[file]))
	var inner = FileAccess.get_file_as_bytes(zipped("inner.zip", files))
	var plain = await open({"Motions": {"a": dancer()}})
	plain.seek(13.1)
	for layers in [[scratch.path_join("pack")], [zipped("outer.zip", {"inner.zip": inner})], loose]:
		var scene = await open(layers)
		scene.seek(13.1)
		var player = scene.get_player("dancer")
		equal(scene.get_problems(), [])
		near(joints(player), joints(plain.get_player("a")), 1e-4, "the lips do not still the body")
		equal(player.get_expression("oh"), 1.0)
		check(scene.get_camera() and scene.get_background("stage") and scene.find_child("Music", true, false).stream)
		near(scene.get_light().light_color.r, 0, 1e-3)
		equal(scene.get_credits().filter(func(credit): return "再配布禁止" in credit.description).size(), 1)


func test_a_motion_pack_says_that_it_needs_an_avatar_and_takes_one():
	expect_log("no avatar, and needs one")
	var pack = zipped("motions.zip", motion_pack())
	has_problem(await open([pack]), ["error", "motions.zip", "needs one"])
	for layers in [[pack, "avatar.vrm"], ["avatar.vrm", pack]]:
		var scene = await open(layers)
		equal([scene.get_problems(), scene.get_player("dancer").get_length()], [[], 36.0])


func test_a_listing_has_paths_that_load():
	var contents = await listed(zipped("motions.zip", motion_pack()))
	var names = func(kind): return contents[kind].map(func(item): return item.name)
	equal(["dances", "cameras", "faces", "lights"].map(names), [["camera.vmd"], ["a_dance.vmd"], ["m.vmd"], ["n.vmd"]])
	equal([contents.readme, contents.needs_avatar, contents.error, contents.problems], ["再配布禁止", true, OK, []])
	equal([contents.dances[0].length, contents.avatars], [36.0, []])
	var scene = await open({"Audio": {"AudioFilePath": contents.music[0].path}})
	near(scene.get_length(), contents.music[0].length, 1e-3)


func test_a_listing_of_nothing_says_why():
	var contents = await listed(scratch.path_join("gone.zip"))
	equal([contents.error, contents.dances, contents.problems.size()], [ERR_FILE_NOT_FOUND, [], 1])


func test_flac_and_m4a_are_as_long_as_they_were_made():
	for file in ["tone.flac", "tone.m4a"]:
		var scene = await open([ProjectSettings.globalize_path("res://rust/scene/tests/data/" + file)])
		equal(scene.get_problems(), [])
		near(scene.find_child("Music", true, false).stream.get_length(), 1.0, 1e-3, file)


func test_a_wav_in_the_project_plays_though_its_import_wrote_nothing():
	var path = write("deep.wav", FileAccess.get_file_as_bytes("res://tests/projects/export/dances/24-bit.wav"))
	write("deep.wav.import", '[remap]\nimporter="wav"\ntype="AudioStreamWAV"\npath="res://.godot/none.sample"\n')
	path = ProjectSettings.localize_path(path)
	check(path.begins_with("res://"))
	var scene = await open([path])
	equal(scene.get_problems(), [])
	near(scene.get_length(), 0.1, 1e-3)


func test_a_rate_of_60_halves_the_dance_and_the_camera():
	var camera = {"AnimationFilePath": "camera.vmd"}
	var slow = await open({"Motions": {"a": dancer()}, "Camera": camera})
	var rate = {"FrameRate": 60}
	var fast = await open({"Motions": {"a": dancer("avatar.vrm", "dance.vmd", rate)}, "Camera": camera.merged(rate)})
	slow.seek(13)
	fast.seek(6.5)
	equal(fast.get_length(), slow.get_length() / 2)
	near(joints(fast.get_player("a")), joints(slow.get_player("a")), 0.005)
	near(fast.get_camera().position, slow.get_camera().position, 1e-4)


func test_an_animated_gltf_with_mixamo_names_is_a_motion():
	var glb = Glb.new(fixture("avatar.vrm"))
	var names = {"UpperArm": "Arm", "LowerArm": "ForeArm", "UpperLeg": "UpLeg", "LowerLeg": "Leg"}
	var arm = glb.bone("leftUpperArm")
	for role in glb.json.extensions.VRMC_vrm.humanoid.humanBones:
		var joint_name = role[0].to_upper() + role.substr(1)
		for part in names:
			joint_name = joint_name.replace(part, names[part])
		glb.json.nodes[glb.bone(role)].name = "mixamorig:" + joint_name
	glb.json.erase("extensions")
	glb.json.erase("meshes")
	var lowered = Quaternion(Vector3.BACK, -1)
	var keys = PackedFloat32Array([0, 2, 0, 0, 0, 1, lowered.x, lowered.y, lowered.z, lowered.w])
	var floats = {"bufferView": glb.view(keys.to_byte_array()), "componentType": 5126, "count": 2}
	var sampler = {
		"input": glb.push("accessors", floats.merged({"type": "SCALAR"})),
		"output": glb.push("accessors", floats.merged({"type": "VEC4", "byteOffset": 8})),
	}
	var channel = {"sampler": 0, "target": {"node": arm, "path": "rotation"}}
	glb.json.animations = [{"samplers": [sampler], "channels": [channel]}]
	var scene = await open([write("wave.glb", glb.bytes()), "avatar_rotated.vrm"])
	scene.get_player("dancer").keep_contacts = false
	scene.seek(2)
	equal([scene.get_problems(), scene.get_length()], [[], 2.0])
	near(turn(scene.get_player("dancer"), "LeftUpperArm"), lowered, 0.01)
