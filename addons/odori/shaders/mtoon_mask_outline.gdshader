shader_type spatial;
render_mode cull_front, skip_vertex_transform;

#define ALPHA_MASK
#define OUTLINE
#include "mtoon.gdshaderinc"
