extends "res://tests/support/studio.gd"
## Runs: rendered, real-time
## Runs: rendered, real-time, mobile

const Peer = preload("res://tests/support/peer.gd")
const SPOT = Vector3(0, 0, -1)

var peer = Peer.new()


## Wears an avatar, with the studio's camera at the eyes.
func wear(glb):
	viewport.add_child(peer)
	peer.scene.parent_path = scratch
	peer.host()
	write("worn.vrm", glb.bytes())
	peer.stand("worn.vrm", SPOT)
	camera.set_perspective(90, 0.01, 20)
	camera.global_transform = peer.trackers[0].global_transform
	await until(func(): return peer.sync.get_visitor_player(peer.id()) != null)
	await frames(3)


func new_mirror(from, to):
	var mirror = SubViewport.new()
	mirror.size = viewport.size
	mirror.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	mirror.add_child(Camera3D.new())
	add_child(mirror)
	mirror.get_child(0).look_at_from_position(from, to)
	return mirror


func pixel(of, point = Vector2(0.5, 0.5)):
	await frames(2)
	RenderingServer.force_draw()
	return of.get_texture().get_image().get_pixelv(point * SIZE)


func test_the_head_is_hidden_from_its_own_camera_and_stays_in_mirrors_and_shadows():
	var wall = MeshInstance3D.new()
	wall.mesh = square(6)
	wall.transform = Transform3D(Basis(Vector3.UP, PI), SPOT + Vector3(0, 1.6, 0.8))
	add_child(wall)
	sun.rotation.y = PI
	await wear(Glb.new(fixture("avatar.vrm")))
	var lit = await pixel(viewport)
	check(lit.s < 0.02 and lit.v > 0.5, "the wearer sees the white wall: %s" % lit)
	sun.shadow_enabled = true
	below((await pixel(viewport)).v, 0.1, "the head's shadow")
	sun.shadow_enabled = false

	var mirror = new_mirror(SPOT + Vector3(0, 1.6, -0.7), SPOT + Vector3(0, 1.6, 0))
	above((await pixel(mirror)).s, 0.2, "the mirror shows the hair")
	# The sample's hair and body are one mesh.
	camera.position.z += 0.3
	camera.look_at(SPOT + Vector3(0, 0.85, 0))
	sun.rotation.y = 0
	wall.hide()
	above((await pixel(viewport)).v, 0.2, "the wearer sees the body")

	camera.look_at_from_position(SPOT + Vector3(0, 1.6, -0.7), SPOT + Vector3(0, 1.6, 0))
	above((await pixel(viewport)).s, 0.2, "a camera that has left the head sees it")
	equal(camera.cull_mask, 0xFFFFF)


func test_annotations_say_who_sees_each_mesh():
	var glb = blank()
	var annotations = []
	var kinds = ["both", "thirdPersonOnly", "firstPersonOnly", "auto"]
	for kind in kinds:
		var node = glb.node(glb.bone("head"), {"name": kind, "mesh": glb.mesh(square(), 0)})
		annotations.append({"node": node, "type": kind})
	glb.json.extensions.VRMC_vrm.firstPerson = {"meshAnnotations": annotations}
	await wear(glb)
	var seen_by = func(mask, player):
		var is_seen = func(mesh): return mesh.is_visible_in_tree() and mesh.layers & mask and mesh.name in kinds
		return meshes(player).filter(is_seen).map(func(mesh): return str(mesh.name))
	var worn = peer.sync.get_visitor_player(peer.id())
	equal(seen_by.call(camera.cull_mask, worn), ["both", "firstPersonOnly"])
	equal(seen_by.call(0xFFFFF, worn), ["both", "thirdPersonOnly", "auto"])
	var other = await new_player(scratch + "/worn.vrm", null)
	equal(seen_by.call(camera.cull_mask, other), ["both", "thirdPersonOnly", "auto"], "someone else in that avatar")
	peer.free()
	equal(camera.cull_mask, 0xFFFFF)
