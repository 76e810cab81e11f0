extends ConfirmationDialog
## Lists a pack's files to choose from, beside its readme.

const Part := preload("res://demo/show/part.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const SIZE := Vector2i(760, 480)
const HEADINGS: Dictionary[String, String] = {
	"avatars": "Avatars",
	"dances": "Dances",
	"music": "Music",
	"cameras": "Cameras",
	"stages": "Stages",
	"faces": "Faces",
	"lights": "Lights",
	"props": "Props",
	"poses": "Poses",
}
## A show has only one of each of these.
const SINGLE_KINDS: PackedStringArray = ["music", "cameras", "lights"]

var _parts: Array[Part]
var _boxes: Dictionary[Part, CheckBox] = {}


func _init(pack_name: String, parts: Array[Part], suggested: Array[Part], readme: String) -> void:
	title = pack_name
	ok_button_text = "Use the ticked files"
	_parts = parts
	var list := VBoxContainer.new()
	for kind in HEADINGS:
		_add_kind(list, kind, suggested)
	var scroll := ScrollContainer.new()
	scroll.horizontal_scroll_mode = ScrollContainer.SCROLL_MODE_DISABLED
	scroll.add_child(Widgets.wide(list))
	var text := TextEdit.new()
	text.name = "Readme"
	text.text = readme
	text.editable = false
	text.wrap_mode = TextEdit.LINE_WRAPPING_BOUNDARY
	text.visible = readme != ""
	add_child(Widgets.row([Widgets.wide(scroll), Widgets.wide(text)]))


func chosen() -> Array[Part]:
	return _parts.filter(func(part: Part) -> bool: return _boxes[part].button_pressed)


func _add_kind(list: Control, kind: String, suggested: Array[Part]) -> void:
	var parts := _parts.filter(func(part: Part) -> bool: return part.kind == kind)
	var group := ButtonGroup.new()
	group.allow_unpress = true
	if parts:
		list.add_child(Widgets.label(HEADINGS[kind], &"Heading"))
	for part: Part in parts:
		var box := CheckBox.new()
		box.text = part.label
		box.tooltip_text = part.label
		box.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
		box.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
		box.button_group = group if kind in SINGLE_KINDS else null
		box.button_pressed = part in suggested
		_boxes[part] = box
		var length := Widgets.label(Widgets.minutes(part.length).left(-3) + "  " if part.length >= 1 else "", &"Hint")
		list.add_child(Widgets.row([Widgets.wide(box), length]))
