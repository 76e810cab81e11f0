extends Node
## Links of the form odori://open?url=ADDRESS, which a browser hands to the viewer.

signal received(link: String)

const SCHEME := "odori:"
const INTENT_FILTER := """
<intent-filter>
	<action android:name="android.intent.action.VIEW" />
	<category android:name="android.intent.category.DEFAULT" />
	<category android:name="android.intent.category.BROWSABLE" />
	<data android:scheme="odori" android:host="open" />
</intent-filter>
"""


static func is_link(text: String) -> bool:
	return text.to_lower().begins_with(SCHEME)


## The web address that a link opens, or "". Any page can make a link, so none may name a local file.
static func address_of(link: String) -> String:
	var found := RegEx.create_from_string("(?i)^odori://open/?\\?url=(.+)$").search(link)
	var address := found.get_string(1) if found else ""
	if "://" not in address:
		address = address.uri_file_decode()
	return address if host_of(address) else ""


## An address with a user's name in it is refused, since that can pose as the host.
static func host_of(address: String) -> String:
	var found := RegEx.create_from_string("(?i)^https?://([a-z0-9.:\\[\\]-]+)([/?]\\S*)?$").search(address)
	return found.get_string(1) if found else ""


func _ready() -> void:
	_take_intent.call_deferred()


func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_RESUMED:
		_take_intent()


func _take_intent() -> void:
	if not Engine.has_singleton(&"AndroidRuntime"):
		return
	var activity: Object = Engine.get_singleton(&"AndroidRuntime").call(&"getActivity")
	var intent: Object = activity.call(&"getIntent")
	if intent and str(intent.call(&"getAction")) == "android.intent.action.VIEW":
		# Or it would be opened again each time the headset is put on.
		intent.call(&"setAction", "android.intent.action.MAIN")
		received.emit(str(intent.call(&"getDataString")))
