extends "res://demo/film/writer.gd"
## Writes numbered PNGs and a WAV, as Godot's movie mode names them. Only this keeps a transparent backdrop.

var _stem := ""
var _soundtrack: Soundtrack
var _frames := 0


func begin(film: Film, soundtrack: Soundtrack) -> void:
	_stem = film.path.get_basename()
	_soundtrack = soundtrack


func add_frame(image: Image) -> void:
	check(image.save_png(_path_of(_frames)), _path_of(_frames))
	_frames += 1


func finish() -> bool:
	check(_soundtrack.save(_stem + ".wav"), _stem + ".wav")
	# What is left of an earlier, longer video would play on after this one.
	while FileAccess.file_exists(_path_of(_frames)) and DirAccess.remove_absolute(_path_of(_frames)) == OK:
		_frames += 1
	return true


func abandon() -> void:
	for frame in _frames:
		if FileAccess.file_exists(_path_of(frame)):
			DirAccess.remove_absolute(_path_of(frame))


func _path_of(frame: int) -> String:
	return "%s%08d.png" % [_stem, frame]
