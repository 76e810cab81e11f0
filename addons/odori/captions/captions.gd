extends PanelContainer
## Shows a loading notice, and then the credits, of the DanceScene that is loading or playing.

const CreditLines := preload("credit_lines.gd")
const DOMAIN := &"odori"

## If empty, whichever scene in the tree last loaded or started playing.
@export var scene: DanceScene
## Longer lists are shown a page at a time.
@export_range(2, 40) var lines_per_page := 8
@export_range(1.0, 60.0, 0.5, "suffix:s") var seconds_per_page := 6.0
## Goes on paging for as long as the scene is loaded.
@export var repeat := false

var _shown: DanceScene
var _scenes: Array[DanceScene] = []
var _pages := PackedStringArray()
var _elapsed := 0.0
var _progress := -1.0
## The first page waits for the dance to start.
var _has_played := false

@onready var _label: Label = $Text


func _ready() -> void:
	var domain := TranslationServer.get_or_add_domain(DOMAIN)
	for language: String in ["en", "ja"]:
		domain.add_translation(load("res://addons/odori/captions/%s.po" % language) as Translation)
	set_translation_domain(DOMAIN)
	var font := FontVariation.new()
	font.base_font = _label.get_theme_font(&"font")
	font.fallbacks = [load("res://addons/odori/captions/japanese.woff2") as Font]
	_label.add_theme_font_override(&"font", font)
	get_tree().node_added.connect(_watch)
	for node in get_tree().root.find_children("*", "DanceScene", true, false):
		_watch(node)
	hide()


func _process(delta: float) -> void:
	if not is_instance_valid(_shown) or (_progress < 0 and not _shown.is_playing()):
		for candidate in _scenes:
			if is_instance_valid(candidate) and candidate != _shown and candidate.is_playing():
				_show_credits(OK, candidate)
	if is_instance_valid(_shown) and _progress < 0:
		_has_played = _has_played or _shown.is_playing()
		if _shown.get_length() == 0 and visible and _shown.get_credits().is_empty():
			_pages.clear()
	if _has_played:
		_elapsed += delta
	var page := int(_elapsed / seconds_per_page)
	var has_page := not _pages.is_empty() and (repeat or page < _pages.size())
	visible = is_instance_valid(_shown) and (_progress >= 0 or has_page)
	if visible:
		_label.text = tr("Loading… %d%%") % (100 * _progress) if _progress >= 0 else _pages[page % _pages.size()]


func _notification(what: int) -> void:
	if what == NOTIFICATION_TRANSLATION_CHANGED and is_instance_valid(_shown) and _progress < 0:
		_pages = CreditLines.pages(_shown.get_credits(), lines_per_page, self)


## Starts the credits again from their first page.
func restart() -> void:
	_elapsed = 0


func _watch(node: Node) -> void:
	var found := node as DanceScene
	if found and found not in _scenes:
		_scenes.append(found)
		found.load_progressed.connect(_show_progress.bind(found))
		found.load_finished.connect(_show_credits.bind(found))
		if not is_instance_valid(_shown) and found.is_node_ready() and found.get_length() > 0:
			_show_credits(OK, found)


func _show_progress(fraction: float, _item: String, source: DanceScene) -> void:
	if scene == null or scene == source:
		_shown = source
		_progress = fraction


func _show_credits(_error: int, source: DanceScene) -> void:
	if scene == null or scene == source:
		var pages := CreditLines.pages(source.get_credits(), lines_per_page, self)
		# An update in place that changes no credit does not bring them back.
		if source != _shown or _progress >= 0 or pages != _pages:
			_has_played = false
			restart()
		_shown = source
		_progress = -1
		_pages = pages
