@abstract
extends RefCounted
## Writes a video's frames and sound to disk.

const Film := preload("res://demo/film/film.gd")
const Soundtrack := preload("res://demo/film/soundtrack.gd")

## Why it has failed, or "".
var error := ""

@abstract func begin(film: Film, soundtrack: Soundtrack) -> void

@abstract func add_frame(image: Image) -> void

## Call this until it returns true.
@abstract func finish() -> bool

## Removes what has been written.
@abstract func abandon() -> void


func check(result: Error, path: String) -> void:
	if result != OK and not error:
		error = failure(result, path)


static func failure(result: Error, path: String) -> String:
	return TranslationServer.translate("%s cannot be written: %s") % [path, error_string(result)]
