shader_type spatial;
render_mode cull_disabled, ambient_light_disabled;

#include "mmd.gdshaderinc"
