extends RefCounted
## A value that a control shows and changes.

const Document := preload("res://demo/show/document.gd")
const Field := preload("res://demo/ui/field.gd")
const Keys := preload("res://demo/show/keys.gd")
const Settings := preload("res://demo/settings.gd")

var read: Callable
var write: Callable


func _init(reader: Callable, writer: Callable) -> void:
	read = reader
	write = writer


static func of_key(document: Document, path: Array, usual: Variant) -> Field:
	var reader := func() -> Variant: return Keys.value(document.definition, path, usual)
	return Field.new(reader, func(value: Variant) -> void: document.put(path, value))


static func of_setting(settings: Settings, key: String) -> Field:
	return Field.new(settings.value.bind(key), func(value: Variant) -> void: settings.store(key, value))


static func of_property(object: Object, property: StringName) -> Field:
	return Field.new(object.get.bind(property), func(value: Variant) -> void: object.set(property, value))
