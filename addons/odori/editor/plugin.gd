@tool
extends EditorPlugin
## Shows a transport bar under the 3D viewport while a DanceScene or VmdPlayer is selected.

const Inspector := preload("inspector.gd")
const TransportBar := preload("../transport_bar.gd")

var _bar: TransportBar
var _inspector: Inspector


func _enter_tree() -> void:
	_bar = TransportBar.new()
	_bar.name = "OdoriPreview"
	_bar.hide()
	add_control_to_container(CONTAINER_SPATIAL_EDITOR_BOTTOM, _bar)
	_inspector = Inspector.new()
	add_inspector_plugin(_inspector)
	# The editor tells a plugin only of later selections, so the present one is made again.
	var edited := EditorInterface.get_inspector().get_edited_object()
	if _handles(edited):
		EditorInterface.edit_node.call_deferred(edited)


func _exit_tree() -> void:
	_edit(null)
	remove_inspector_plugin(_inspector)
	remove_control_from_container(CONTAINER_SPATIAL_EDITOR_BOTTOM, _bar)
	_bar.queue_free()


func _handles(object: Object) -> bool:
	return object is DanceScene or object is VmdPlayer


func _edit(object: Object) -> void:
	if is_instance_valid(_bar.playable) and _bar.playable != object:
		_bar.playable.call(&"stop")
	_bar.playable = object as Node


func _make_visible(visible: bool) -> void:
	_bar.visible = visible
	if not visible:
		_edit(null)
