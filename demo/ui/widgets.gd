extends RefCounted
## Makes the small controls that every panel uses. None takes the keyboard, which belongs to the shortcuts.

const Icons := preload("res://demo/ui/icons.gd")


static func button(text: String, action: Callable, icon := "") -> Button:
	var made := Button.new()
	made.text = text
	made.name = text.validate_node_name() if text else "Button"
	made.icon = Icons.of(icon) if icon else null
	made.focus_mode = Control.FOCUS_ACCESSIBILITY
	made.pressed.connect(action)
	return made


static func primary_button(text: String, action: Callable, icon := "") -> Button:
	var made := button(text, action, icon)
	made.theme_type_variation = &"PrimaryButton"
	return made


static func icon_button(icon: String, tooltip: String, action: Callable) -> Button:
	var made := button("", action, icon)
	made.name = tooltip.validate_node_name()
	made.tooltip_text = tooltip
	made.accessibility_name = tooltip
	made.theme_type_variation = &"IconButton"
	return made


static func label(text: String, variation := &"") -> Label:
	var made := Label.new()
	made.text = text
	made.theme_type_variation = variation
	return made


static func hint(text: String) -> Label:
	var made := label(text, &"Hint")
	made.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	return made


static func options(tooltip: String) -> OptionButton:
	var made := OptionButton.new()
	made.name = tooltip.validate_node_name()
	made.accessibility_name = tooltip
	made.focus_mode = Control.FOCUS_ACCESSIBILITY
	made.fit_to_longest_item = false
	made.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	return made


## For names of files, which are not translated.
static func list(list_name: String) -> ItemList:
	var made := ItemList.new()
	made.name = list_name
	made.focus_mode = Control.FOCUS_ACCESSIBILITY
	made.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	made.allow_reselect = true
	return made


static func row(controls: Array[Control]) -> HBoxContainer:
	var made := HBoxContainer.new()
	for control in controls:
		made.add_child(control)
	return made


## Lets a control take the rest of its row.
static func wide(control: Control) -> Control:
	control.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	return control


static func minutes(seconds: float) -> String:
	var hundredths := roundi(100 * maxf(seconds, 0))
	return "%d:%05.2f" % [floori(hundredths / 6000.0), hundredths % 6000 / 100.0]
