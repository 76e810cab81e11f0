@tool
extends EditorPlugin
## Adds the viewer's link scheme to its Android manifest.

var _exporter := LinkExporter.new()


func _enter_tree() -> void:
	add_export_plugin(_exporter)


func _exit_tree() -> void:
	remove_export_plugin(_exporter)


class LinkExporter:
	extends EditorExportPlugin

	const Links := preload("res://demo/links.gd")

	func _get_name() -> String:
		return "Odori viewer links"

	func _supports_platform(platform: EditorExportPlatform) -> bool:
		return platform.get_os_name() == "Android"

	func _get_android_manifest_activity_element_contents(_platform: EditorExportPlatform, _debug: bool) -> String:
		return Links.INTENT_FILTER
