extends "res://tests/support/terrain.gd"
## The base of the tests in which a game animates the avatar by itself.


func move(file):
	return DanceMotion.load_from_file(fixture("moves/%s.vmd" % file))


## Gives a player's avatar an AnimationTree that loops a baked motion in place, and leaves the player with no motion.
func animate(player, motion):
	player.motion = motion
	player.loop = true
	var tree = new_tree(player.get_parent(), player.bake_animation(60, VmdPlayer.BAKE_ROOT_MOTION))
	player.motion = null
	player.loop = false
	return tree


func new_tree(avatar, animation):
	var tree = AnimationTree.new()
	tree.add_animation_library("", AnimationLibrary.new())
	tree.get_animation_library("").add_animation("own", animation)
	tree.tree_root = AnimationNodeAnimation.new()
	tree.tree_root.animation = "own"
	tree.root_motion_track = "."
	avatar.add_child(tree)
	return tree


## Two players whose avatars an AnimationTree moves in step.
func animated_pair(motion, model = "avatar.vrm"):
	var players = [await new_player(model, null), await new_player(model, null)]
	for player in players:
		animate(player, motion)
	await frames(5)
	return players


## The furthest apart that some of the two players' joints come within some frames.
func apart(players, bones, count):
	var gaps = []
	for frame in count:
		await frames(1)
		gaps += bones.map(func(bone): return joint(players[0], bone).distance_to(joint(players[1], bone)))
	return largest(gaps)


## A quarter of a circle in a second.
func turning_walk():
	var vmd = Vmd.new()
	for frame in 31:
		var angle = PI / 2 * frame / 30
		vmd.bone("全ての親", frame, Vector3(1 - cos(angle), 0, sin(angle)) * 10, Quaternion(Vector3.UP, angle))
	return vmd.motion()
