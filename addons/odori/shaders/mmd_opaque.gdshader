shader_type spatial;
render_mode cull_back, ambient_light_disabled;

#include "mmd.gdshaderinc"
