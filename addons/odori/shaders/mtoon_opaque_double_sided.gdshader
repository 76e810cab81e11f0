shader_type spatial;
render_mode cull_disabled;

#include "mtoon.gdshaderinc"
