extends SceneTree
## A guest in a process of its own. Its arguments are the port and its parent path.


func _initialize():
	var peer = preload("res://tests/support/peer.gd").new()
	root.add_child(peer)
	await process_frame
	peer.scene.parent_path = OS.get_cmdline_user_args()[1]
	peer.join(int(OS.get_cmdline_user_args()[0]))
	await create_timer(60).timeout
	quit()
