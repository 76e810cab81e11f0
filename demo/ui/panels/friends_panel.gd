extends "res://demo/ui/panels/form_panel.gd"
## Hosts, joins and leaves a session, and picks the avatar that friends see.

var _avatars := Widgets.options("My avatar")
var _avatar_paths := PackedStringArray()


func _ready() -> void:
	var together := viewer.together
	form.add_child(Widgets.hint("Watch one show together. Everyone needs its files in their own library."))
	var host := Widgets.button("Host", together.host)
	var join := Widgets.button("Join…", _join)
	var leave := Widgets.button("Leave", together.leave)
	form.add_child(Widgets.row([Widgets.wide(host), Widgets.wide(join), Widgets.wide(leave)]))
	for button: Button in [host, join, leave]:
		form.show_when(button, func() -> bool: return together.is_active() == (button == leave))
	var status := Widgets.hint("")
	status.name = "Status"
	form.add_child(status)
	form.on_refresh(func() -> void: status.text = together.status)
	var control := form.add_toggle("Guests may play and seek", Field.of_property(together, &"lets_guests_control"))
	form.show_when(control, func() -> bool: return together.is_active() and not together.is_guest())
	form.add_row("My avatar", [Widgets.wide(_avatars)])
	_avatars.item_selected.connect(func(index: int) -> void: viewer.settings.store("avatar", _avatar_paths[index]))
	together.changed.connect(refresh)
	visibility_changed.connect(_list_avatars)
	_list_avatars()


func _join() -> void:
	var address: Variant = await viewer.dialogs.ask_text("The host's address")
	if address != null:
		viewer.together.join(str(address))


func _list_avatars() -> void:
	if not is_visible_in_tree():
		return
	var files := Array(Catalog.scan(viewer.settings.library_folder()))
	_avatar_paths = [""] + files.filter(Catalog.is_of_kind.bind("Avatars"))
	_avatars.clear()
	for path in _avatar_paths:
		_avatars.add_item(path.get_file() if path else "The sample")
	_avatars.select(maxi(0, _avatar_paths.find(viewer.settings.text("avatar"))))
