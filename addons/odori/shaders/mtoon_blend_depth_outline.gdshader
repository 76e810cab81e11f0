shader_type spatial;
render_mode cull_front, depth_draw_always, skip_vertex_transform;

#define ALPHA_BLEND
#define OUTLINE
#include "mtoon.gdshaderinc"
