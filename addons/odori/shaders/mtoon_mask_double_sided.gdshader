shader_type spatial;
render_mode cull_disabled;

#define ALPHA_MASK
#include "mtoon.gdshaderinc"
