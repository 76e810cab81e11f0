extends VBoxContainer
## A column of labelled controls, each bound to a field. A refresh shows new values and rebuilds nothing, so that it
## can happen during a drag.

const Field := preload("res://demo/ui/field.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const LABEL_WIDTH := 100

var _refreshers: Array[Callable] = []


func _init() -> void:
	size_flags_horizontal = SIZE_EXPAND_FILL


func refresh() -> void:
	for refresher in _refreshers:
		refresher.call()


func clear() -> void:
	_refreshers.clear()
	for child in get_children():
		remove_child(child)
		child.queue_free()


## Calls this now, and on each refresh.
func on_refresh(refresher: Callable) -> void:
	_refreshers.append(refresher)
	refresher.call()


## Shows a control only while the condition holds.
func show_when(control: Control, condition: Callable) -> void:
	on_refresh(func() -> void: control.visible = condition.call())


func add_heading(text: String) -> Label:
	var heading := Widgets.label(text, &"Heading")
	heading.custom_minimum_size.y = 26 if get_child_count() else 0
	heading.vertical_alignment = VERTICAL_ALIGNMENT_BOTTOM
	add_child(heading)
	return heading


func add_row(text: String, controls: Array[Control]) -> Control:
	var label := Widgets.label(text)
	label.custom_minimum_size.x = LABEL_WIDTH
	label.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	var row := Widgets.row([label])
	row.name = text.validate_node_name()
	for control in controls:
		row.add_child(control)
	add_child(row)
	return row


func add_toggle(text: String, field: Field) -> CheckButton:
	var toggle := CheckButton.new()
	toggle.text = text
	toggle.name = text.validate_node_name()
	toggle.focus_mode = FOCUS_ACCESSIBILITY
	toggle.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	toggle.toggled.connect(field.write)
	add_child(toggle)
	on_refresh(
		func() -> void:
			var is_on: bool = field.read.call()
			toggle.set_pressed_no_signal(is_on)
	)
	return toggle


## `limits` has the least value, the greatest and the step.
func add_slider(text: String, field: Field, limits: Array[float]) -> Control:
	var slider := HSlider.new()
	slider.focus_mode = FOCUS_ACCESSIBILITY
	slider.scrollable = false
	slider.size_flags_vertical = SIZE_SHRINK_CENTER
	slider.custom_minimum_size.y = 24
	_bind_range(slider, field, limits)
	var number := Widgets.label("", &"Hint")
	number.custom_minimum_size.x = 34
	number.horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
	on_refresh(func() -> void: number.text = ("%.2f" if limits[2] < 1 else "%d") % field.read.call())
	return add_row(text, [Widgets.wide(slider), number])


func add_number(text: String, field: Field, limits: Array[float], suffix := "") -> Control:
	return add_row(text, [new_number(field, limits, suffix)])


## Any thousandth can be typed, and the step is that of the arrows.
func new_number(field: Field, limits: Array[float], suffix := "") -> Control:
	var box := SpinBox.new()
	box.suffix = suffix
	box.select_all_on_focus = true
	box.custom_arrow_step = limits[2]
	_bind_range(box, field, [limits[0], limits[1], 0.001 if limits[2] < 1 else 1.0])
	box.value_changed.connect(box.get_line_edit().release_focus.unbind(1))
	box.get_line_edit().text_submitted.connect(box.get_line_edit().release_focus.unbind(1))
	return Widgets.wide(box)


## `choices` has each value by its text.
func add_choice(text: String, field: Field, choices: Dictionary) -> Control:
	var options := Widgets.options(text)
	for choice: String in choices:
		options.add_item(choice)
	options.item_selected.connect(func(index: int) -> void: field.write.call(choices.values()[index]))
	on_refresh(func() -> void: options.select(choices.values().find(field.read.call())))
	return add_row(text, [Widgets.wide(options)])


## The field has the colour as #rrggbb.
func add_color(text: String, field: Field) -> Control:
	var swatch := ColorPickerButton.new()
	swatch.edit_alpha = false
	swatch.edit_intensity = false
	swatch.focus_mode = FOCUS_ACCESSIBILITY
	swatch.custom_minimum_size.y = 26
	swatch.picker_created.connect(_simplify.bind(swatch))
	swatch.color_changed.connect(func(color: Color) -> void: field.write.call("#" + color.to_html(false)))
	on_refresh(_show_color.bind(swatch, field))
	return add_row(text, [Widgets.wide(swatch)])


## A button with a file's name, which calls `choose`, and one that calls `remove`.
func add_file(text: String, file_name: Callable, choose: Callable, remove: Callable) -> Control:
	var button := Widgets.button("", choose)
	button.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	button.alignment = HORIZONTAL_ALIGNMENT_LEFT
	var cross := Widgets.icon_button("close", "Remove", remove)
	show_when(cross, func() -> bool: return file_name.call() != "")
	on_refresh(func() -> void: button.text = file_name.call() if file_name.call() else "Choose…")
	return add_row(text, [Widgets.wide(button), cross])


func _bind_range(control: Range, field: Field, limits: Array[float]) -> void:
	control.min_value = limits[0]
	control.max_value = limits[1]
	control.step = limits[2]
	on_refresh(
		func() -> void:
			var value: float = field.read.call()
			control.set_value_no_signal(value)
	)
	control.value_changed.connect(field.write)


## Setting the colour that is being picked would lose its hue where it is grey.
func _show_color(swatch: ColorPickerButton, field: Field) -> void:
	var html: String = field.read.call()
	if "#" + swatch.color.to_html(false) != html:
		swatch.color = Color.from_string(html, Color.BLACK)


## The whole picker is taller than a small window.
func _simplify(swatch: ColorPickerButton) -> void:
	for part: StringName in [&"sampler_visible", &"color_modes_visible", &"sliders_visible", &"presets_visible"]:
		swatch.get_picker().set(part, false)
