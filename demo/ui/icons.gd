extends RefCounted
## The viewer's icons, as SVG strokes on a grid of 24.

const SVG := (
	'<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="%s"><path d="%s" fill="none" '
	+ 'stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>'
)
const STROKES: Dictionary[String, String] = {
	"add": "M12 5v14M5 12h14",
	"back": "M15 6l-6 6 6 6",
	"camera": "M2 6h14v12H2zM16 10l6-3v10l-6-3",
	"close": "M6 6l12 12M18 6L6 18",
	"copy": "M9 9h12v12H9zM5 15H3V3h12v2",
	"dancer": "M12 2a2.2 2.2 0 1 0 .01 0M4 7l8 3 7-5M12 10v5l-4 7M12 15l5 2-1 5",
	"down": "M6 9l6 6 6-6",
	"film": "M3 4h18v16H3zM7 4v16M17 4v16M3 9h4M3 15h4M17 9h4M17 15h4",
	"folder": "M2 5h7l2 3h11v12H2z",
	"forward": "M9 6l6 6-6 6",
	"frame": "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M12 10a2 2 0 1 0 .01 0",
	"friends": "M9 4a3.5 3.5 0 1 0 .01 0M2 20c0-7 14-7 14 0M16 5c4 0 4 6 0 6M19 15c2 1 3 3 3 5",
	"library": "M3 3h8v8H3zM14 3h7v8h-7zM3 14h8v7H3zM14 14h7v7h-7z",
	"look": "M12 8a4 4 0 1 0 .01 0M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1 1M18 18l1 1M5 19l1-1M18 6l1-1",
	"loop": "M4 12V7h16M17 4l3 3-3 3M20 12v5H4M7 14l-3 3 3 3",
	"motion": "M2 14c4-14 7-6 10-2s6 12 10-2",
	"music": "M9 18V5l11-2v13M6 15a3 3 0 1 0 .01 0M17 13a3 3 0 1 0 .01 0",
	"pause": "M8 5v14M16 5v14",
	"photo": "M2 7h5l2-3h6l2 3h5v13H2zM12 9.5a3.5 3.5 0 1 0 .01 0",
	"play": "M7 4l13 8-13 8z",
	"playlist": "M3 5h18M3 11h10M3 17h10M17 12l5 3.5-5 3.5z",
	"prop": "M12 3l8 4v10l-8 4-8-4V7zM4 7l8 4 8-4M12 11v10",
	"redo": "M16 5l5 5-5 5M21 10H9c-8 0-8 10 0 10h4",
	"refresh": "M20 12a8 8 0 1 1-3-6.2M18 2v5h-5",
	"remove": "M4 6h16M9 6V3h6v3M6 6l1 15h10l1-15M10 11v6M14 11v6",
	"rewind": "M5 5v14M19 5l-10 7 10 7z",
	"search": "M10 3a7 7 0 1 0 .01 0M15 15l6 6",
	"section_end": "M13 4h5v16h-5M11 12H4M7 9l-3 3 3 3",
	"section_start": "M11 4H6v16h5M13 12h7M17 9l3 3-3 3",
	"settings": "M3 6h10M19 6h2M3 18h2M11 18h10M16 3a3 3 0 1 0 .01 0M8 15a3 3 0 1 0 .01 0M3 12h18",
	"stage": "M2 21h20M4 21V4h16v17M10 4c0 5-2 8-6 9M14 4c0 5 2 8 6 9",
	"star": "M12 3l2.7 6 6.3.6-4.8 4.3 1.4 6.4-5.6-3.3-5.6 3.3 1.4-6.4L3 9.6 9.3 9z",
	"swap": "M4 8h16M16 4l4 4-4 4M20 16H4M8 12l-4 4 4 4",
	"undo": "M8 5L3 10l5 5M3 10h12c8 0 8 10 0 10h-4",
	"up": "M6 15l6-6 6 6",
	"warning": "M12 3l10 18H2zM12 10v5M12 18v.1",
}


static func of(icon_name: String) -> Texture2D:
	return DPITexture.create_from_string(SVG % [18, 18, "0 0 24 24", STROKES[icon_name]])


## With a wide margin, to stand in for a thumbnail.
static func large(icon_name: String) -> Texture2D:
	return DPITexture.create_from_string(SVG % [80, 80, "-18 -18 60 60", STROKES[icon_name]])
