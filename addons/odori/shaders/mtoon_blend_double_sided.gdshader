shader_type spatial;
render_mode cull_disabled;

#define ALPHA_BLEND
#include "mtoon.gdshaderinc"
