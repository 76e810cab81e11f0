extends RefCounted
## Presets for the scene format's Look block. In each, the two lights add up to about 1.

const DEFAULT := {
	"Backdrop": "sky",
	"BackdropColor": "#00b140",
	"SkyColor": "#5b9be6",
	"HorizonColor": "#e3edf7",
	"FloorColor": "#eef0f8",
	"LightColor": "#fff7eb",
	"LightEnergy": 0.65,
	"LightElevation": 35.0,
	"LightAzimuth": 25.0,
	"AmbientColor": "#fff2fa",
	"AmbientEnergy": 0.35,
	"Shadows": true,
	"Bloom": 0.0,
}
## What each changes of the default.
const PRESETS: Dictionary[String, Dictionary] = {
	"Day": {},
	"Sunset":
	{
		"SkyColor": "#5a4a9c",
		"HorizonColor": "#ffbe8f",
		"FloorColor": "#f0c9bd",
		"LightColor": "#ffe8cf",
		"LightEnergy": 0.7,
		"LightElevation": 16.0,
		"LightAzimuth": -40.0,
		"AmbientColor": "#efe2ff",
		"Bloom": 0.2,
	},
	"Night":
	{
		"SkyColor": "#070a1f",
		"HorizonColor": "#26305e",
		"FloorColor": "#56629a",
		"LightColor": "#dce6ff",
		"LightEnergy": 0.55,
		"LightElevation": 45.0,
		"AmbientColor": "#c2c9ff",
		"AmbientEnergy": 0.4,
		"Bloom": 0.3,
	},
	"Concert":
	{
		"SkyColor": "#0c0414",
		"HorizonColor": "#4a1452",
		"FloorColor": "#6b3f85",
		"LightColor": "#fff0f8",
		"LightEnergy": 0.75,
		"LightElevation": 50.0,
		"LightAzimuth": 0.0,
		"AmbientColor": "#d9a6ff",
		"AmbientEnergy": 0.25,
		"Bloom": 0.5,
	},
	"Pastel": {"SkyColor": "#a9c8ff", "HorizonColor": "#ffe0ee", "FloorColor": "#ffe9f1", "Bloom": 0.1},
	"Studio": {"Backdrop": "color", "BackdropColor": "#ececf1", "FloorColor": "#ffffff", "LightColor": "#ffffff"},
	"Green screen": {"Backdrop": "color"},
	"Transparent": {"Backdrop": "transparent"},
}


static func preset(preset_name: String, has_stage: bool) -> Dictionary:
	var look := PRESETS[preset_name].merged(DEFAULT)
	return look.merged({"Floor": suits_floor(look, has_stage)})


## A stage has a floor of its own, and a backdrop that is to be keyed out must have none.
static func suits_floor(look: Dictionary, has_stage: bool) -> bool:
	var is_green: bool = str(look.get("Backdrop")) == "color" and look.get("BackdropColor") == DEFAULT.BackdropColor
	return not has_stage and not is_green and str(look.get("Backdrop")) != "transparent"


## A look's values that the default has too, with the same type. That leaves out the floor, which goes by the stage.
static func checked(look: Dictionary) -> Dictionary:
	var found := {}
	for key: String in DEFAULT:
		if typeof(look.get(key)) == typeof(DEFAULT[key]):
			found[key] = look[key]
	return found
