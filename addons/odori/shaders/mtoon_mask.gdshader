shader_type spatial;
render_mode cull_back;

#define ALPHA_MASK
#include "mtoon.gdshaderinc"
