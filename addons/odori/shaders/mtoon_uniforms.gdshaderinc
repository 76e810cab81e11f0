// MToon's parameters. A texture whose factor is zero is not sampled.

group_uniforms base;
uniform vec4 base_color : source_color = vec4(1.0);
uniform sampler2D base_texture : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform float alpha_cutoff : hint_range(0.0, 1.0) = 0.5;
/** Shows the base colour whatever the light. */
uniform bool unlit = false;

group_uniforms shading;
uniform vec3 shade_color : source_color = vec3(0.0);
uniform sampler2D shade_texture : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
/** Higher values move the edge of the shade away from the light. */
uniform float shading_shift : hint_range(-1.0, 1.0) = 0.0;
uniform sampler2D shading_shift_texture : hint_default_black, filter_linear_mipmap;
uniform float shading_shift_texture_scale = 0.0;
/** 1 gives the shade a hard edge. */
uniform float shading_toony : hint_range(0.0, 1.0) = 0.9;
/** 1 takes the same ambient light from every direction. */
uniform float gi_equalization : hint_range(0.0, 1.0) = 0.9;
uniform sampler2D normal_texture : hint_normal, filter_linear_mipmap;
uniform float normal_scale = 0.0;

group_uniforms emission;
uniform vec3 emission_color : source_color = vec3(0.0);
uniform float emission_strength = 1.0;
uniform sampler2D emission_texture : source_color, hint_default_white, filter_linear_mipmap;

group_uniforms rim;
uniform vec3 matcap_color : source_color = vec3(0.0);
uniform sampler2D matcap_texture : source_color, hint_default_black, filter_linear_mipmap, repeat_disable;
uniform vec3 rim_color : source_color = vec3(0.0);
uniform sampler2D rim_texture : source_color, hint_default_white, filter_linear_mipmap;
uniform float rim_lighting_mix : hint_range(0.0, 1.0) = 1.0;
uniform float rim_power = 5.0;
uniform float rim_lift = 0.0;

group_uniforms outline;
uniform vec3 outline_color : source_color = vec3(0.0);
#ifdef OUTLINE
uniform float outline_lighting_mix : hint_range(0.0, 1.0) = 1.0;
/** In metres, or with outline_on_screen as a share of the screen's height. */
uniform float outline_width = 0.0;
uniform bool outline_on_screen = false;
uniform sampler2D outline_width_texture : hint_default_white, filter_linear;
#endif

group_uniforms uv;
/** Scale, then offset. */
uniform vec4 uv_transform = vec4(1.0, 1.0, 0.0, 0.0);
uniform float uv_rotation = 0.0;
/** Along U and V: 0 repeats, 1 clamps and 2 mirrors. */
uniform ivec2 uv_wrap = ivec2(0);
uniform bool nearest_filter = false;
/** UVs per second. */
uniform vec2 uv_scroll = vec2(0.0);
/** Radians per second. */
uniform float uv_spin = 0.0;
uniform sampler2D uv_mask_texture : hint_default_white, filter_linear;
/** The seconds of UV animation. A VmdPlayer sets it from the dance's clock. */
uniform float uv_time = 0.0;
/** Reads the outline's width and the UV mask from red, as VRM 0.x does, instead of green and blue. */
uniform bool red_masks = false;

// Each is applied after uv_transform, for a texture whose transform differs from the base texture's.
group_uniforms texture_transforms;
uniform mat3 shade_uv = mat3(1.0);
uniform mat3 shading_shift_uv = mat3(1.0);
uniform mat3 normal_uv = mat3(1.0);
uniform mat3 emission_uv = mat3(1.0);
uniform mat3 rim_uv = mat3(1.0);
uniform mat3 outline_width_uv = mat3(1.0);
uniform mat3 uv_mask_uv = mat3(1.0);
group_uniforms;
