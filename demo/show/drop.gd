extends RefCounted
## Files that were given together, sorted by what they hold, and then the show that they make.

## What the user may be asked about.
enum Questions { NONE, NEEDED, ALL }

const Part := preload("res://demo/show/part.gd")

var paths: PackedStringArray
## The member of the cast that the files are for, or an empty path.
var target := []
var questions := Questions.ALL
## Whether a scene file is opened even if it looks like an override.
var opens := false
## What the user has said that the files are for: one of Part.KINDS, or "".
var kind := ""

## Each is a path, or the definition of a scene that the user trusts. Whole scenes come before overrides.
var scenes := []
var scene_paths := PackedStringArray()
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


func _init(files: PackedStringArray) -> void:
	paths = files


func has_kind(wanted: String) -> bool:
	return parts.any(func(part: Part) -> bool: return part.kind == wanted)
