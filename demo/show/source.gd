extends RefCounted
## Where a show came from, and how it was last saved. All steps of one show's history share it.

const Cast := preload("res://demo/show/cast.gd")

var title := ""
## Where Save writes without asking, or "".
var file := ""
var saved := {}


func is_edited(definition: Dictionary) -> bool:
	return definition != saved and not Cast.members(definition).is_empty()
