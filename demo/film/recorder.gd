extends Node
## Renders screenshots and videos. A video steps the scene frame by frame and mixes its sound apart, so neither
## depends on how fast this machine draws.

signal progressed(fraction: float)
signal busy_changed

const AviWriter := preload("res://demo/film/avi_writer.gd")
const CreditsCard := preload("res://demo/film/credits_card.gd")
const FfmpegWriter := preload("res://demo/film/ffmpeg_writer.gd")
const Film := preload("res://demo/film/film.gd")
const Keys := preload("res://demo/show/keys.gd")
const PngWriter := preload("res://demo/film/png_writer.gd")
const Soundtrack := preload("res://demo/film/soundtrack.gd")
const View := preload("res://demo/view.gd")
const Writer := preload("res://demo/film/writer.gd")
const MAX_SIDE := 16384
## Ground is probed in physics ticks, and eases to a new height.
const SETTLING_TICKS := 3
## The scene's properties during a video.
const RECORDING := {"clock_mode": VmdPlayer.CLOCK_MANUAL, "loop": false, "speed_scale": 1.0, "audio_volume": 0.0}

@export var dance: DanceScene
@export var view: View

var is_busy := false:
	set(value):
		is_busy = value
		busy_changed.emit()
var is_cancelled := false

var _writer: Writer


func _exit_tree() -> void:
	if _writer:
		_writer.abandon()


## The extensions that a video may have here.
static func formats() -> PackedStringArray:
	return ["mp4", "avi", "png", "ogv"] if FfmpegWriter.find() else ["avi", "png"]


func cancel() -> void:
	is_cancelled = true


## Saves what the present camera sees, as a PNG or a JPEG. Returns why it has failed, or "".
func screenshot(path: String, size: Vector2i) -> String:
	is_busy = true
	var was_playing := dance.is_playing()
	dance.pause()
	_show_full_detail(true)
	view.fixed_size = size.clampi(2, MAX_SIDE)
	var image := await _next_picture()
	view.fixed_size = Vector2i.ZERO
	_show_full_detail(false)
	if was_playing:
		dance.play()
	is_busy = false
	if image == null or image.is_empty():
		return tr("The graphics driver cannot draw a picture of this size.")
	var result := image.save_png(path) if path.get_extension().to_lower() == "png" else image.save_jpg(path, 0.95)
	return "" if result == OK else Writer.failure(result, path)


## Returns why it has failed, or "". Afterwards the scene is as it was.
func record(film: Film) -> String:
	if film.format() not in formats():
		return tr("A video can be %s here. MP4 and OGV need ffmpeg.") % ", ".join(formats())
	if DisplayServer.get_name() == "headless":
		return tr("A video needs a window, and cannot be made with --headless.")
	if (film.span.y - film.span.x) * film.rate < 0.5:
		return tr("There is nothing to film in this range.")
	if not DirAccess.dir_exists_absolute(film.path.get_base_dir()):
		return Writer.failure(ERR_FILE_BAD_PATH, film.path)
	# Video codecs keep colour for each two pixels.
	film.size = film.size.snappedi(2).clampi(2, MAX_SIDE)
	is_cancelled = false
	is_busy = true
	var before := _take_scene(film)
	match film.format():
		"avi":
			_writer = AviWriter.new()
		"png":
			_writer = PngWriter.new()
		_:
			_writer = FfmpegWriter.new()
	await _write(film)
	var error := _writer.error
	if error or is_cancelled:
		_writer.abandon()
	_writer = null
	_give_scene_back(before)
	is_busy = false
	return error


func _write(film: Film) -> void:
	var count := roundi((film.span.y - film.span.x) * film.rate)
	var total := count + (roundi(CreditsCard.SECONDS * film.rate) if film.has_credits else 0)
	var audio := Keys.block(dance.get_definition(), ["Audio"])
	var soundtrack := Soundtrack.new(dance.get_audio_stream(), audio, film.span, float(total) / film.rate)
	while not is_cancelled and soundtrack.mix():
		await get_tree().process_frame
	for tick in SETTLING_TICKS:
		await get_tree().physics_frame
	dance.seek(film.span.x)
	dance.play()

	_writer.begin(film, soundtrack)
	var image: Image
	for frame in total:
		if is_cancelled or _writer.error:
			return
		if frame < count:
			image = await _next_picture()
			dance.advance(1.0 / film.rate)
		elif frame == count:
			image = await _credits_picture(film.size)
		else:
			await get_tree().process_frame
		if image == null or image.is_empty():
			_writer.error = tr("The graphics driver cannot draw a picture of this size.")
			return
		_writer.add_frame(image)
		progressed.emit((frame + 1.0) / total)
	while not is_cancelled and not _writer.error and not _writer.finish():
		await get_tree().process_frame


func _next_picture() -> Image:
	await get_tree().process_frame
	await RenderingServer.frame_post_draw
	return view.viewport.get_texture().get_image()


func _credits_picture(size: Vector2i) -> Image:
	var card := CreditsCard.new(dance.get_credits(), size)
	view.viewport.add_child(card)
	var image := await _next_picture()
	card.queue_free()
	return image


## Returns what `_give_scene_back` needs.
func _take_scene(film: Film) -> Dictionary:
	var before := {"time": dance.time, "is_playing": dance.is_playing(), "is_free": view.is_free}
	dance.pause()
	for property: String in RECORDING:
		before[property] = dance.get(property)
		dance.set(property, RECORDING[property])
	_show_full_detail(true)
	view.is_free = film.uses_free_camera
	view.fixed_size = film.size
	dance.seek(film.span.x)
	return before


func _give_scene_back(before: Dictionary) -> void:
	dance.pause()
	for property: String in RECORDING:
		dance.set(property, before[property])
	_show_full_detail(false)
	view.fixed_size = Vector2i.ZERO
	view.is_free = before.is_free
	var time: float = before.time
	dance.seek(time)
	if before.is_playing:
		dance.play()


func _show_full_detail(is_on: bool) -> void:
	for dancer in dance.get_dancer_names():
		dance.get_player(dancer).lod_bias = 0.0 if is_on else 1.0
