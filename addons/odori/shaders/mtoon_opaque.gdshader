shader_type spatial;
render_mode cull_back;

#include "mtoon.gdshaderinc"
