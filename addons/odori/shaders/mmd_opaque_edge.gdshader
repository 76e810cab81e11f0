shader_type spatial;
render_mode cull_front, unshaded, skip_vertex_transform;

#define EDGE
#include "mmd.gdshaderinc"
