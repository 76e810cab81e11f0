extends RefCounted
## Turns a scene's credits into pages of plain text.

const ROLES: Dictionary[String, String] = {"music": "Music: %s", "model": "Model: %s", "motion": "Choreography: %s"}
## What Odori fills in where a scene says nothing.
const FILLERS: PackedStringArray = ["不明", "作者不明", "see its readme"]
const LONGEST_NAME := 60


## Dancers that share a model or a motion get one line for it, and one author's works share a line.
static func pages(credits: Array[Dictionary], lines_per_page: int, translator: Object) -> PackedStringArray:
	var lines := PackedStringArray()
	for kind in ROLES:
		var works: Dictionary[Array, PackedStringArray] = {}
		for credit in credits.filter(func(credit: Dictionary) -> bool: return credit.kind == kind) as Array[Dictionary]:
			var licence: Dictionary = credit.license
			var maker := [_name(credit.author, translator), _terms(licence, translator)]
			var titles: PackedStringArray = works.get(maker, PackedStringArray())
			var title := _name(credit.caption, translator)
			if title not in titles:
				titles.append(title)
			works[maker] = titles
		for maker in works:
			for first in range(0, works[maker].size(), 3):
				var author: String = translator.tr(ROLES[kind]) % maker[0] if maker[0] else ""
				lines.append("%s    %s" % [", ".join(works[maker].slice(first, first + 3)), author])
			if maker[1]:
				lines.append("    %s" % maker[1])

	var paged := PackedStringArray()
	for first in range(0, lines.size(), lines_per_page):
		paged.append("\n".join(lines.slice(first, first + lines_per_page)))
	return paged


static func _name(given: Variant, translator: Object) -> String:
	var text := str(given)
	return translator.tr(text) if text in FILLERS else text.replace("\n", " ").strip_escapes().left(LONGEST_NAME)


static func _terms(licence: Dictionary, translator: Object) -> String:
	if licence.is_empty():
		return ""
	var terms := PackedStringArray([_name(licence.name, translator)])
	if licence.commercial_usage == "personalNonProfit":
		terms.append(translator.tr("non-commercial"))
	if licence.allows_redistribution == false:
		terms.append(translator.tr("no redistribution"))
	if licence.avatar_permission not in ["everyone", ""]:
		terms.append(translator.tr("permitted users only"))
	return " · ".join(terms)
