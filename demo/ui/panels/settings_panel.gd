extends "res://demo/ui/panels/form_panel.gd"
## The settings that are this machine's, and no show's.

const LANGUAGES := {"System": "", "English": "en", "日本語": "ja"}
const SCALES := {"100%": 1.0, "125%": 1.25, "150%": 1.5, "200%": 2.0}


func _ready() -> void:
	form.add_choice("Language", setting("language"), LANGUAGES)
	if viewer.headset == null:
		form.add_choice("Interface size", setting("interface_scale"), SCALES)
		form.add_toggle("Show credits as a dance starts", setting("shows_credits"))
		form.add_toggle("Show the frame rate", setting("shows_frame_rate"))
	form.add_heading("Sound")
	form.add_slider("Volume", setting("volume"), [0, 1, 0.01])
	form.add_slider("Latency (ms)", setting("audio_offset_ms"), [-500, 500, 10])
	form.add_child(Widgets.hint("Raise the latency if the dance is ahead of the sound. Videos are not affected."))
