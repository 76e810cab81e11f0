extends SceneTree
## Saves a motion as VRMA files, and with each what Odori plays on an avatar. Arguments: avatar, motion and folder.

## Seconds between the poses, which fall on no frame of the motion or the file.
const STEP = 0.0713


func _init():
	var arguments = OS.get_cmdline_user_args()
	var cache = ModelCache.new()
	cache.request(arguments[0])
	await cache.request_finished
	var avatar = cache.instantiate(arguments[0])
	var player = VmdPlayer.new()
	root.add_child(avatar)
	avatar.add_child(player)
	player.springs_enabled = false
	player.motion = DanceMotion.load_from_file(arguments[1])
	var errors = [player.save_fitted_motion(arguments[2] + "/fitted.vrma")]
	write_poses(player, arguments[2] + "/fitted.json")
	errors.append(player.motion.save_to_file(arguments[2] + "/plain.vrma"))
	player.motion = DanceMotion.load_from_file(arguments[2] + "/plain.vrma")
	player.keep_contacts = false
	write_poses(player, arguments[2] + "/plain.json")
	quit(errors.max())


## Each humanoid bone's rotation from its rest, with the avatar facing +Z.
func write_poses(player, path):
	var skeleton = player.get_skeleton()
	var profile = SkeletonProfileHumanoid.new()
	var rest = func(bone): return skeleton.get_bone_global_rest(player.find_humanoid_bone(bone))
	var facing = Basis(Vector3.UP, 0.0 if rest.call("LeftHand").origin.x > 0 else PI)
	var poses = []
	for step in int(player.get_length() / STEP) + 1:
		player.seek(step * STEP)
		var rotations = {}
		for bone in range(profile.bone_size).map(profile.get_bone_name):
			if player.find_humanoid_bone(bone) >= 0 and bone not in [&"LeftEye", &"RightEye", &"Jaw"]:
				var posed = skeleton.get_bone_global_pose(player.find_humanoid_bone(bone)).basis
				var own = (facing * posed * rest.call(bone).basis.inverse() * facing).get_rotation_quaternion()
				rotations[bone.to_camel_case()] = [own.x, own.y, own.z, own.w]
		poses.append({"time": step * STEP, "rotations": rotations})
	FileAccess.open(path, FileAccess.WRITE).store_string(JSON.stringify(poses))
