extends Node
## Saves the show as a scene file that refers to its files, or as one zip that holds them.

signal finished(message: String, has_problems: bool)

const Dialogs := preload("res://demo/ui/dialogs.gd")
const Document := preload("res://demo/show/document.gd")
const Keys := preload("res://demo/show/keys.gd")
const Reader := preload("res://demo/show/reader.gd")
const Settings := preload("res://demo/settings.gd")
const FILTERS: PackedStringArray = ["*.json;Scene file, which refers to its files", "*.zip;One zip to share"]

@export var document: Document
@export var dialogs: Dialogs
@export var settings: Settings


func save() -> void:
	if document.source.file:
		await save_to(document.source.file)
	else:
		await save_as()


func save_as() -> void:
	var suggestion := (document.source.title.get_basename() if document.source.title else "show") + ".json"
	var paths := await dialogs.ask_files("Save as", FileDialog.FILE_MODE_SAVE_FILE, FILTERS, suggestion)
	if paths.is_empty():
		return
	var password: Variant = ""
	if _is_zip(paths[0]):
		password = await dialogs.ask_text("A password, or nothing for none", true)
	if password != null:
		await save_to(paths[0], str(password))


func save_to(path: String, password := "") -> void:
	var is_inside := func(file: String) -> bool: return file.begins_with(path.simplify_path() + "/")
	if Array(Keys.texts(document.definition)).any(is_inside):
		finished.emit(tr("The show's files come from %s. Save it under another name.") % path.get_file(), true)
		return
	if _is_zip(path) and not await _may_copy_avatars():
		return
	var saved := document.definition
	document.dance.save_scene(path, password, false)
	var result: Array = await document.dance.save_finished
	var lines := PackedStringArray(
		[(tr("Saved %s.") if result[0] == OK else tr("%s was not saved.")) % path.get_file()]
	)
	for problem: Dictionary in result[1]:
		lines.append(Reader.line_of(problem))
	if result[0] == OK:
		settings.add_saved(path)
		document.mark_saved(path, saved)
	finished.emit("\n".join(lines), lines.size() > 1)


func _is_zip(path: String) -> bool:
	return path.get_extension().to_lower() == "zip"


## Asks if an avatar's licence does not allow sharing it.
func _may_copy_avatars() -> bool:
	var barred := PackedStringArray()
	for credit in document.dance.get_credits():
		var licence: Dictionary = credit.license
		var line := "{caption} ({author})".format(credit)
		if not licence.is_empty() and licence.allows_redistribution != true and line not in barred:
			barred.append(line)
	var question := tr("The licence of these avatars forbids redistribution, or does not say:")
	return barred.is_empty() or await dialogs.confirm("%s\n\n%s" % [question, "\n".join(barred)], "Save for my own use")
