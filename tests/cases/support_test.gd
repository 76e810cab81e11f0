extends "res://tests/support/case.gd"
## The comparisons that every other test relies on.


func test_a_nan_anywhere_in_a_pose_is_near_nothing():
	var pose = [Vector3.ZERO, Vector3.ONE, Vector3.UP]
	equal(distance(pose, [Vector3.ZERO, Vector3.ONE, Vector3.ZERO]), 1.0)
	for index in pose.size():
		var broken = pose.duplicate()
		broken[index].x = NAN
		check(is_nan(distance(pose, broken)), "at %d" % index)
		check(is_nan(distance([pose], [broken])), "in a list of poses")


func test_lists_of_different_sizes_and_empty_lists_are_near_nothing():
	check(is_nan(distance([1.0], [1.0, 2.0])))
	check(is_nan(distance([], [])))
	check(is_nan(smallest([1.0, NAN])))
