extends DanceScene


func _init():
	autoplay = false
	layers = ["poses"]
	inline_layer = {
		"Motions": {"dancer": {"Model": {"ModelFilePath": "sample/avatar_right.vrm"}}},
		"Camera": {"AnimationFilePath": "lost.vmd"},
		"Audio": {"Options": {"Title": "Rin's song"}, "AudioFilePath": "dances/24-bit.wav"},
	}
