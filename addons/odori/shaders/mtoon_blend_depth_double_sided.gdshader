shader_type spatial;
render_mode cull_disabled, depth_draw_always;

#define ALPHA_BLEND
#include "mtoon.gdshaderinc"
