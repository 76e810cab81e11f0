extends RefCounted
## The viewer's arguments, which follow `--`.

const Film := preload("res://demo/film/film.gd")
const Links := preload("res://demo/links.gd")
const Together := preload("res://demo/together.gd")

var paths := PackedStringArray()
## The port to host on, or 0.
var host_port := 0
var join_address := ""
## The video to make before quitting. Its path is empty if there is none.
var film := Film.new()
var errors := PackedStringArray()


func _init(arguments: PackedStringArray) -> void:
	film.size = Vector2i(1280, 720)
	film.rate = 60
	for argument in arguments:
		var value := argument.substr(argument.find("=") + 1)
		match argument.get_slice("=", 0):
			"--host":
				host_port = _number(value, 65535, argument) if "=" in argument else Together.PORT
			"--join":
				join_address = value
			"--video":
				film.path = _absolute(value)
			"--size":
				film.size.x = _number(value.get_slice("x", 0), 16384, argument)
				film.size.y = _number(value.get_slice("x", 1) if "x" in value else "", 16384, argument)
			"--rate":
				film.rate = _number(value, 240, argument)
			"--credits":
				film.has_credits = true
			_:
				paths.append(argument if Links.is_link(argument) else _absolute(argument))


func _number(text: String, largest: int, argument: String) -> int:
	if text.is_valid_int() and text.to_int() >= 1 and text.to_int() <= largest:
		return text.to_int()
	var error := tr("%s needs whole numbers from 1 to %d, after an equals sign.") % [argument, largest]
	if error not in errors:
		errors.append(error)
	return 0


## Godot has changed to the project's folder.
func _absolute(path: String) -> String:
	return OS.get_environment("PWD").path_join(path) if path.is_relative_path() else path
