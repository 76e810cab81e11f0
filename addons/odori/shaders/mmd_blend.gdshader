shader_type spatial;
render_mode cull_back, ambient_light_disabled, depth_draw_always, depth_prepass_alpha;

#define ALPHA_BLEND
#include "mmd.gdshaderinc"
