extends RefCounted
## A part of a scene's music as 16-bit stereo samples, with silence where there is none.

const BYTES_PER_SAMPLE := 4

var rate := roundi(AudioServer.get_mix_rate())
var data := PackedByteArray()

var _playback: AudioStreamPlayback
var _volume: float
var _position := 0
var _end := 0


## The music plays from the scene's time `span.x` to `span.y`, and silence fills the rest of `seconds`.
func _init(stream: AudioStream, audio: Dictionary, span: Vector2, seconds: float) -> void:
	data.resize(roundi(seconds * rate) * BYTES_PER_SAMPLE)
	_volume = audio.get("Volume", 1.0)
	var start: float = span.x - audio.get("DelayTime", 0.0)
	if stream and start < stream.get_length():
		_playback = stream.instantiate_playback()
		_playback.start(maxf(start, 0))
		_position = roundi(maxf(-start, 0) * rate)
		_end = roundi(minf(span.y - span.x, seconds) * rate)


## Mixes a little more. Returns false when all is done.
func mix() -> bool:
	if _position >= _end or not _playback.is_playing():
		return false
	var samples := _playback.mix_audio(1, mini(_end - _position, rate))
	var gain := 32767 * maxf(_volume, 0)
	for sample in samples:
		data.encode_s16(_position * BYTES_PER_SAMPLE, clampi(int(sample.x * gain), -32768, 32767))
		data.encode_s16(_position * BYTES_PER_SAMPLE + 2, clampi(int(sample.y * gain), -32768, 32767))
		_position += 1
	return not samples.is_empty()


func between(from: float, to: float) -> PackedByteArray:
	return data.slice(roundi(from * rate) * BYTES_PER_SAMPLE, roundi(to * rate) * BYTES_PER_SAMPLE)


func save(path: String) -> Error:
	var wav := AudioStreamWAV.new()
	wav.format = AudioStreamWAV.FORMAT_16_BITS
	wav.mix_rate = rate
	wav.stereo = true
	wav.data = data
	return wav.save_to_wav(path)
