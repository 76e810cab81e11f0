extends DanceScene


func _init():
	autoplay = false
	layers = ["poses"]
	inline_layer = {
		"Motions":
		{"a": {"Model": {"ModelFilePath": "sample/avatar_right.vrm"}, "Animation": {"AnimationFilePath": "lost.vmd"}}},
		"Audio": {"Options": {"Title": "Rin's song"}, "AudioFilePath": "dances/24-bit.wav"},
	}
