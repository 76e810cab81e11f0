extends Node
## Measures how loud the music is through time, on a thread of its own.

const LEVELS_PER_SECOND := 40
const LONGEST_SECONDS := 3600.0
## The music is played this much faster, since a few samples tell a level well enough.
const SPEED := 8.0

var stream: AudioStream:
	set(value):
		if value != stream:
			stream = value
			_restart()
## From 0 to 1. It is empty until the music has been measured.
var levels := PackedFloat32Array()

var _thread := Thread.new()
var _must_stop := false


func _process(_delta: float) -> void:
	if _thread.is_started() and not _thread.is_alive():
		levels = _thread.wait_to_finish()


func _exit_tree() -> void:
	_stop()


## The highest level between two times in the music.
func peak(from: float, to: float) -> float:
	var found := 0.0
	for index in range(maxi(0, floori(from * LEVELS_PER_SECOND)), mini(levels.size(), ceili(to * LEVELS_PER_SECOND))):
		found = maxf(found, levels[index])
	return found


func _restart() -> void:
	_stop()
	levels = []
	if stream:
		_thread.start(_measure.bind(stream.instantiate_playback(), stream.get_length()), Thread.PRIORITY_LOW)


func _stop() -> void:
	_must_stop = true
	if _thread.is_started():
		_thread.wait_to_finish()
	_must_stop = false


func _measure(playback: AudioStreamPlayback, seconds: float) -> PackedFloat32Array:
	var found := PackedFloat32Array()
	var samples_per_level := AudioServer.get_mix_rate() / SPEED / LEVELS_PER_SECOND
	var loudest := 1e-6
	playback.start()
	while found.size() < minf(seconds, LONGEST_SECONDS) * LEVELS_PER_SECOND and not _must_stop:
		var count := roundi((found.size() + 1) * samples_per_level) - roundi(found.size() * samples_per_level)
		var energy := 0.0
		for sample in playback.mix_audio(SPEED, count):
			energy += sample.length_squared()
		found.append(sqrt(energy))
		loudest = maxf(loudest, found[-1])
	playback.stop()
	for index in found.size():
		found[index] /= loudest
	return found
