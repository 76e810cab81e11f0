extends RefCounted
## One file that can be put into a show.

## The lists of ModelCache.pack_listed. A loose file that is in several is taken for the first.
const KINDS: PackedStringArray = [
	"dances", "avatars", "stages", "props", "poses", "faces", "cameras", "lights", "music"
]
## The files that are known by name, with their keys in a dancer's Animation block, which serve as their kinds.
const NAMED_FILES: Dictionary[String, String] = {
	"facemap.txt": "FaceMappingFilePath", "body_adjust.txt": "BodyAdjustFilePath"
}
## The kinds that a file may also serve as, if the user says so.
const OTHER_USES: Dictionary[String, Array] = {
	"dances": ["faces", "cameras", "lights"],
	"poses": ["faces"],
	"cameras": ["lights"],
	"stages": ["props"],
	"props": ["stages"],
	"avatars": ["props", "stages"],
}

var kind: String
var path: String
var label: String
## In seconds.
var length := 0.0
var readme := ""


func _init(of_kind: String, listed: Dictionary) -> void:
	kind = of_kind
	path = listed.path
	label = listed.get("name", path.get_file())
	length = listed.get("length", 0.0)


## A file's name, without a link's query.
static func name_of(file: String) -> String:
	var is_link := file.begins_with("http")
	var tidy := file.get_slice("?", 0).uri_file_decode() if is_link and "/" not in file.get_slice("?", 1) else file
	return tidy.trim_suffix("/").get_file().get_slice("?", 0)


func use_as(wanted: String) -> void:
	if wanted in OTHER_USES.get(kind, []):
		kind = wanted


func credit() -> Variant:
	return {"Readme": readme} if readme else null
