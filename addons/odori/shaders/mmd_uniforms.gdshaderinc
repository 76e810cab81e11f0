// The values of an MMD material. Colours and textures are gamma values, so none has the source_color hint.

group_uniforms color;
uniform vec4 diffuse = vec4(1.0);
/** The colour, and then the power. */
uniform vec4 specular = vec4(0.0);
uniform vec3 ambient = vec3(0.5);
/** Shades by the angle to the light, as MMD does an accessory. */
uniform bool is_accessory = false;

group_uniforms textures;
uniform sampler2D base_texture : hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D sphere_texture : hint_default_white, filter_linear_mipmap, repeat_disable;
uniform int sphere_mode : hint_enum("None", "Multiply", "Add") = 0;
uniform sampler2D toon_texture : hint_default_white, filter_linear, repeat_disable;

group_uniforms shadow;
uniform bool casts_shadow = true;
uniform bool receives_shadow = true;

group_uniforms edge;
uniform vec4 edge_color = vec4(0.0, 0.0, 0.0, 1.0);
uniform float edge_size = 1.0;

// Morphs set these.
group_uniforms morphs;
uniform vec4 texture_factor = vec4(1.0);
uniform vec4 texture_offset = vec4(0.0);
uniform vec4 sphere_factor = vec4(1.0);
uniform vec4 sphere_offset = vec4(0.0);
uniform vec4 toon_factor = vec4(1.0);
uniform vec4 toon_offset = vec4(0.0);
/** Each texel is an offset, the number of its weight, and 1 if the same vertex has another texel. */
uniform highp sampler2D uv_morphs : hint_default_transparent, filter_nearest;
uniform vec4 uv_weights_0 = vec4(0.0);
uniform vec4 uv_weights_1 = vec4(0.0);
uniform vec4 uv_weights_2 = vec4(0.0);
uniform vec4 uv_weights_3 = vec4(0.0);
uniform vec4 uv_weights_4 = vec4(0.0);
uniform vec4 uv_weights_5 = vec4(0.0);
uniform vec4 uv_weights_6 = vec4(0.0);
uniform vec4 uv_weights_7 = vec4(0.0);
group_uniforms;
