shader_type spatial;
render_mode cull_front, unshaded, depth_draw_always, skip_vertex_transform;

#define ALPHA_BLEND
#define EDGE
#include "mmd.gdshaderinc"
