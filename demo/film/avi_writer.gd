extends "res://demo/film/writer.gd"
## Writes Motion JPEG with plain sound, the AVI that Godot's movie mode makes. That mode cannot be started while the
## viewer runs, and records every frame from a program's first.

const QUALITY := 0.9
## The format counts bytes in 32 bits, and the index needs some room.
const MAX_BYTES := 4_200_000_000
const HAS_INDEX := 0x10
const KEY_FRAME := 0x10

var _film: Film
var _soundtrack: Soundtrack
var _file: FileAccess
var _frames := 0
var _index := PackedByteArray()
## The bytes of the list of frames so far, from its name on.
var _movie_bytes := 4


func begin(film: Film, soundtrack: Soundtrack) -> void:
	_film = film
	_soundtrack = soundtrack
	_file = FileAccess.open(film.unfinished_path(), FileAccess.WRITE)
	check(FileAccess.get_open_error(), film.path)
	if _file:
		_store(_header())


func add_frame(image: Image) -> void:
	_add_chunk("00dc", image.save_jpg_to_buffer(QUALITY))
	_add_chunk("01wb", _soundtrack.between(float(_frames) / _film.rate, (_frames + 1.0) / _film.rate))
	_frames += 1
	if _movie_bytes > MAX_BYTES:
		error = tr("An AVI holds 4 GB at most. Choose a smaller size, a shorter range or another format.")


func finish() -> bool:
	_store(_chunk("idx1", _index))
	_file.seek(0)
	_store(_header())
	_file.close()
	if not error:
		check(DirAccess.rename_absolute(_film.unfinished_path(), _film.path), _film.path)
	return true


func abandon() -> void:
	if _file:
		_file.close()
		DirAccess.remove_absolute(_film.unfinished_path())


func _add_chunk(id: String, bytes: PackedByteArray) -> void:
	var chunk := _chunk(id, bytes)
	_index.append_array(id.to_ascii_buffer() + _words([KEY_FRAME, _movie_bytes, bytes.size()]))
	_movie_bytes += chunk.size()
	_store(chunk)


func _store(bytes: PackedByteArray) -> void:
	check(OK if _file.store_buffer(bytes) else ERR_FILE_CANT_WRITE, _film.path)


## Everything before the first frame. Its size does not depend on the counts in it.
func _header() -> PackedByteArray:
	var size := _film.size
	var main := _words([roundi(1e6 / _film.rate), 0, 0, HAS_INDEX, _frames, 0, 2, 0, size.x, size.y, 0, 0, 0, 0])
	var streams := _list("strl", _video_stream()) + _list("strl", _audio_stream())
	var head := "AVI ".to_ascii_buffer() + _list("hdrl", _chunk("avih", main) + streams)
	head += "LIST".to_ascii_buffer() + _words([_movie_bytes]) + "movi".to_ascii_buffer()
	return "RIFF".to_ascii_buffer() + _words([head.size() + _movie_bytes + 4 + _index.size()]) + head


func _video_stream() -> PackedByteArray:
	var size := _film.size
	var header := "vidsMJPG".to_ascii_buffer() + _words([0, 0, 0, 1, _film.rate, 0, _frames, 0, -1, 0, 0])
	header += _halves(size.x, size.y)
	var bitmap := _words([40, size.x, size.y]) + _halves(1, 24) + "MJPG".to_ascii_buffer()
	return _chunk("strh", header) + _chunk("strf", bitmap + _words([3 * size.x * size.y, 0, 0, 0, 0]))


func _audio_stream() -> PackedByteArray:
	var rate := _soundtrack.rate
	var samples := roundi(float(_frames) * rate / _film.rate)
	var width := Soundtrack.BYTES_PER_SAMPLE
	var header := "auds".to_ascii_buffer() + _words([0, 0, 0, 0, 1, rate, 0, samples, 0, -1, width, 0, 0])
	return _chunk("strh", header) + _chunk("strf", _halves(1, 2) + _words([rate, rate * width]) + _halves(width, 16))


func _list(id: String, bytes: PackedByteArray) -> PackedByteArray:
	return _chunk("LIST", id.to_ascii_buffer() + bytes)


func _chunk(id: String, bytes: PackedByteArray) -> PackedByteArray:
	return id.to_ascii_buffer() + _words([bytes.size()]) + bytes + PackedByteArray([0] if bytes.size() % 2 else [])


func _words(numbers: PackedInt32Array) -> PackedByteArray:
	return numbers.to_byte_array()


func _halves(low: int, high: int) -> PackedByteArray:
	return _words([low | high << 16])
