extends "res://tests/support/case.gd"

const HttpServer = preload("res://tests/support/http_server.gd")

var server = HttpServer.new()
var downloads = scratch.path_join("downloads")


func _ready():
	add_child(server)
	set_setting("odori/web/cache_folder", downloads)
	ModelCache.clear_downloads()


func serve(path, file):
	server.routes[path] = HttpServer.response(FileAccess.get_file_as_bytes(file))
	return server.url(path)


func test_a_link_to_a_zip_opens_and_a_small_layer_swaps_the_dancer():
	var packer = ZIPPacker.new()
	packer.open(scratch.path_join("show.zip"))
	for file in [
		"scene.json",
		"avatar.vrm",
		"avatar_left.vrm",
		"avatar_right.vrm",
		"dance.vmd",
		"camera.vmd",
		"stage.glb",
		"music.wav"
	]:
		packer.start_file("ショー/" + file)
		packer.write_file(FileAccess.get_file_as_bytes(fixture(file)))
	packer.close()
	var swap = {"Motions": {"l*": {"Model": {"ModelFilePath": serve("/avatar", fixture("avatar_few_bones.vrm"))}}}}
	var layers = [serve("/get", scratch.path_join("show.zip")) + "?id=1", write("swap.json", swap)]
	var scene = await open(layers, {"parent_path": "res://"})
	equal([scene.get_problems(), server.requests], [[], ["/get", "/avatar"]])
	var has_neck = func(dancer_name): return scene.get_player(dancer_name).find_humanoid_bone("Neck") >= 0
	equal(["lead", "left", "right"].map(has_neck), [false, false, true])

	server.free()
	expect_log("earlier download")
	scene.load_scene()
	equal(await scene.load_finished, OK)
	equal([scene.get_dancer_names().size(), errors(scene)], [3, []])


func test_each_network_failure_is_named_and_leaves_no_half_file():
	expect_log("answered 404")
	expect_log("answered 500")
	expect_log("the connection was cut")
	expect_log("it timed out")
	expect_log("it redirects more than")
	expect_log("a web page in place of the file")
	set_setting("odori/web/timeout", 1.0)
	var avatar = HttpServer.response(FileAccess.get_file_as_bytes(fixture("avatar.vrm")))
	server.routes = {
		"/500": HttpServer.response("", "500 Oops"),
		"/cut": avatar.slice(0, 50000),
		"/stall": null,
		"/loop": HttpServer.response("", "302 Found\r\nLocation: /loop"),
		"/page": HttpServer.response("<html>Sign in</html>"),
	}
	var causes = {
		"/404": "404", "/500": "500", "/cut": "was cut", "/stall": "timed out", "/loop": "loop", "/page": "sign-in"
	}
	var motions = {"fine": dancer()}
	for path in causes:
		motions[path] = dancer(server.url(path) + "?key=SECRET")
	var scene = await open({"Motions": motions})
	for path in causes:
		has_problem(scene, ["error", path, causes[path]])
	check("SECRET" not in str(scene.get_problems()))
	equal([Array(scene.get_dancer_names()), Array(DirAccess.get_files_at(downloads))], [["fine"], []])


func test_a_corrupt_zip_is_named_and_not_kept():
	expect_log("not a whole zip file")
	server.routes["/a.zip"] = HttpServer.response(PackedByteArray([80, 75, 3, 4, 9, 9, 9]))
	var scene = await open([server.url("/a.zip")])
	has_problem(scene, ["a.zip", "not a whole zip"])
	equal([scene.get_meta("error"), Array(DirAccess.get_files_at(downloads))], [ERR_FILE_CANT_READ, []])


func test_a_cache_folder_that_cannot_be_made_is_named():
	expect_log("cannot be written")
	set_setting("odori/web/cache_folder", write("a file", "").path_join("downloads"))
	has_problem(await open({"Motions": {"a": dancer(serve("/a", fixture("avatar.vrm")))}}), ["cannot be written"])


func test_freeing_or_quitting_does_not_wait_for_a_stalled_server():
	server.routes["/stall"] = null
	set_setting("odori/web/timeout", 3000)
	for count in [1, 2]:
		var scene = new_scene([server.url("/stall")])
		scene.load_scene()
		while server.requests.size() < count:
			await frames(1)
		if count == 1:
			scene.free()
	equal(server.requests, ["/stall", "/stall"])
	quits = true


func test_the_systems_proxy_is_used():
	var before = OS.get_environment("HTTP_PROXY")
	OS.set_environment("HTTP_PROXY", server.url(""))
	var address = "http://dances.invalid/dance.vmd"
	serve(address, fixture("dance.vmd"))
	var cache = ModelCache.new()
	cache.request(address)
	equal(await cache.request_finished, [address, OK])
	equal(server.requests, [address])
	OS.set_environment("HTTP_PROXY", before)


func test_a_gltf_is_loaded_again_when_its_buffer_changes():
	var glb = preload("res://tests/support/glb.gd").new(fixture("stage.glb"))
	glb.json.buffers[0].uri = "stage.bin"
	var path = write("stage.gltf", glb.json)
	var cache = ModelCache.new()
	var mesh_from = func(buffer):
		write("stage.bin", buffer)
		cache.request(path)
		await cache.request_finished
		var stage = cache.instantiate(path)
		add_child(stage)
		return stage.find_children("*", "MeshInstance3D", true, false)[0].mesh
	var first = await mesh_from.call(glb.binary)
	cache.request(path)
	await cache.request_finished
	var again = cache.instantiate(path)
	add_child(again)
	equal(again.find_children("*", "MeshInstance3D", true, false)[0].mesh, first)
	check(await mesh_from.call(glb.binary + PackedByteArray([0, 0, 0, 0])) != first)
