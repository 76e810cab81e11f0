extends RefCounted
## What a video is to be.

var path := ""
var size := Vector2i(1920, 1080)
## In frames per second.
var rate := 30
## The scene's times to start and end at.
var span := Vector2.ZERO
var has_credits := false
var uses_free_camera := false


func format() -> String:
	return path.get_extension().to_lower()


## Where the video is written until it is whole, so that a cancelled one replaces nothing.
func unfinished_path() -> String:
	return "%s.unfinished.%s" % [path.get_basename(), format()]
