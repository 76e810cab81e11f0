shader_type spatial;
render_mode cull_back;

#define ALPHA_BLEND
#include "mtoon.gdshaderinc"
