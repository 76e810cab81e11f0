extends "res://tests/support/case.gd"
## Runs: full-disk

const HttpServer = preload("res://tests/support/http_server.gd")


func test_a_download_that_does_not_fit_is_named_and_removed():
	expect_log("cannot be written")
	var server = HttpServer.new()
	add_child(server)
	server.routes["/avatar.vrm"] = HttpServer.response(FileAccess.get_file_as_bytes(fixture("avatar.vrm")))
	set_setting("odori/web/cache_folder", scratch)
	var scene = await open({"Motions": {"web": dancer(server.url("/avatar.vrm")), "local": dancer()}})
	has_problem(scene, ["avatar.vrm", "download cache", "cannot be written"])
	equal([Array(scene.get_dancer_names()), Array(DirAccess.get_files_at(scratch))], [["local"], []])
