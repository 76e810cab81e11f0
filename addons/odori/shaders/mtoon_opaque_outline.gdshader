shader_type spatial;
render_mode cull_front, skip_vertex_transform;

#define OUTLINE
#include "mtoon.gdshaderinc"
