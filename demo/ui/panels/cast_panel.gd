extends "res://demo/ui/panels/form_panel.gd"
## Lists the dancers, props and stage, with the selected one's settings or else the formations below.

const Cast := preload("res://demo/show/cast.gd")
const Icons := preload("res://demo/ui/icons.gd")
const Inspector := preload("res://demo/ui/panels/inspector.gd")
const MAX_LIST_ROWS := 6

var spacing := Cast.SPACING

var _list := Widgets.list("Members")
var _members: Array[Array] = []
var _labels := PackedStringArray()
var _formation := ""


func _ready() -> void:
	var document := viewer.document
	var adders := Widgets.row([])
	for row: Array in [
		["+ Dancer", "Avatars", "avatars"], ["+ Stage", "Stages", "stages"], ["+ Prop", "Stages", "props"]
	]:
		var button := Widgets.button(str(row[0]), choose_files.bind(row[1], row[2]))
		button.clip_text = true
		adders.add_child(Widgets.wide(button))
	form.add_child(adders)
	form.add_child(_list)
	form.on_refresh(_show_members)
	var actions := Widgets.row([])
	actions.add_child(Widgets.wide(Widgets.button("Swap…", _swap, "swap")))
	actions.add_child(Widgets.wide(Widgets.button("Copy", document.copy_selected, "copy")))
	actions.add_child(Widgets.icon_button("remove", "Remove the selected", document.remove_selected))
	form.add_child(actions)
	form.show_when(actions, func() -> bool: return not document.selection.is_empty())
	_list.item_selected.connect(_select)
	_list.empty_clicked.connect(func(_at: Vector2, _button: int) -> void: document.selection = [])
	_add_formations()
	var inspector := Inspector.new(viewer, self)
	form.add_child(inspector)
	form.on_refresh(inspector.show_selection)
	document.selection_changed.connect(refresh)
	viewer.dance.load_finished.connect(refresh.unbind(1))


func _add_formations() -> void:
	var group := Form.new()
	group.add_heading("Formation")
	var buttons := HFlowContainer.new()
	for formation in Cast.FORMATIONS:
		buttons.add_child(Widgets.button(formation, _arrange.bind(formation)))
	group.add_child(buttons)
	group.add_slider("Spacing", Field.new(func() -> float: return spacing, _set_spacing), [0.5, 4, 0.05])
	group.add_child(Widgets.hint("Click a dancer to move it, or to give it a motion of its own."))
	form.add_child(group)
	form.on_refresh(group.refresh)
	form.show_when(group, func() -> bool: return viewer.document.selection.is_empty())


func _show_members() -> void:
	var definition := viewer.document.definition
	var members := Cast.members(definition)
	var labels := PackedStringArray(members.map(_label_of))
	if members != _members or labels != _labels:
		_members = members
		_labels = labels
		_list.clear()
		for index in members.size():
			var member := members[index]
			_list.add_item(
				labels[index],
				Icons.of("dancer" if Cast.is_dancer(member) else "stage" if Cast.is_stage(member) else "prop")
			)
	_list.custom_minimum_size.y = 12 + 27 * clampi(members.size(), 2, MAX_LIST_ROWS)
	_list.deselect_all()
	if viewer.document.selection in members:
		_list.select(members.find(viewer.document.selection))


func _label_of(member: Array) -> String:
	var file := Part.name_of(Cast.file_of(viewer.document.definition, member)).get_basename()
	if Cast.is_dancer(member):
		return "%d  %s" % [Cast.dancers(viewer.document.definition).find(member) + 1, file]
	return ("└ " if Cast.is_held(member) else "") + file


## A second click selects nothing. Placing is easier from a camera that holds still.
func _select(index: int) -> void:
	viewer.document.selection = [] if viewer.document.selection == _members[index] else _members[index]
	if not viewer.view.is_free:
		viewer.view.frame_dancers()


func _swap() -> void:
	var member := viewer.document.selection
	if Cast.is_dancer(member):
		choose_files("Avatars", "avatars", member)
	else:
		choose_files("Stages", "stages" if Cast.is_stage(member) else "props", member)


func _arrange(formation: String, gesture := "") -> void:
	_formation = formation
	viewer.document.edit(Cast.arrange.bind(formation, spacing), gesture)
	if viewer.view.is_free and not gesture:
		viewer.view.frame_dancers()


func _set_spacing(metres: float) -> void:
	spacing = metres
	_arrange(_formation if _formation else Cast.FORMATIONS[0], "spacing")
	refresh()
