extends RefCounted
## Files that were given together, sorted by what they hold, and then the show that they make.

const Part := preload("res://demo/show/part.gd")

## Each is a path, or the definition of a scene that the user trusts. Whole scenes come before overrides.
var scenes := []
var overrides := []
var parts: Array[Part] = []
var title := ""
## The scene file that the viewer itself saved, if that is all there is.
var own_file := ""
## Why files could not be used, or were not wanted.
var errors := PackedStringArray()
var left_over := PackedStringArray()
## The paths that have given something, for the list of recent files.
var used := PackedStringArray()
var is_cancelled := false

## The show that they make, with its files in the cache. It is empty if there is nothing to change.
var definition := {}
## The layers that give the same show, if there are such.
var layers := PackedStringArray()
## The show that it was made from.
var base := {}


func has_kind(kind: String) -> bool:
	return parts.any(func(part: Part) -> bool: return part.kind == kind)
