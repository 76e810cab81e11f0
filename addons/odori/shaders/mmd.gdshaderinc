// MMD's material. Each mmd_*.gdshader picks an alpha mode and a side, and includes this.
//
// MMD computes with gamma values, so only the finished colour is made linear. It has one light, and an ambient colour of
// the material's own. So the unlit colour is emission, the brightest sun adds what is missing from MMD's result, and the
// scene's ambient light is not used.

#include "mmd_uniforms.gdshaderinc"
#include "color_space.gdshaderinc"
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
#include "added_light.gdshaderinc"
#endif

// A white sun of energy 1 is MMD's usual light.
const float USUAL_LIGHT = 154.0 / 255.0;
// As a share of the picture's height, for an edge of size 1. A distant model's edge stops growing at the second.
const float EDGE_WIDTH = 1.0 / 540.0;
const float WIDEST_EDGE_METRES = 0.008;

struct Surface {
	// The lit colour is multiplied by the first of these, and then the second is added.
	vec3 factor;
	vec3 offset;
	vec3 normal;
	vec3 view;
};

#ifndef EDGE
varying vec3 surface_factor;
varying vec3 surface_offset;
varying vec3 surface_normal;
#endif

vec3 from_gamma(vec3 color) {
	color = clamp(color, 0.0, 1.0);
	return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThan(color, vec3(0.04045)));
}

vec3 to_gamma(vec3 color) {
	return mix(1.055 * pow(max(color, 0.0), vec3(1.0 / 2.4)) - 0.055, 12.92 * color, lessThan(color, vec3(0.0031308)));
}

// What material morphs do to a texture. The two alphas together say how much of the texture shows.
vec3 tinted(vec3 texel, vec4 factor, vec4 offset, float neutral) {
	return mix(vec3(neutral), texel * factor.rgb + offset.rgb, factor.a + offset.a);
}

vec2 uv_morph_offset(int entry) {
	vec4 weights[8] = {
		uv_weights_0, uv_weights_1, uv_weights_2, uv_weights_3, uv_weights_4, uv_weights_5, uv_weights_6, uv_weights_7
	};
	int width = textureSize(uv_morphs, 0).x;
	vec2 sum = vec2(0.0);
	for (int at = entry; at < entry + 32; at++) {
		vec4 texel = texelFetch(uv_morphs, ivec2(at % width, at / width), 0);
		int slot = int(texel.z);
		sum += texel.xy * weights[slot / 4][slot % 4];
		if (texel.w < 0.5) {
			break;
		}
	}
	return sum;
}

// UV2 holds the vertex's first entry in uv_morphs, and the scale of its edge.
void vertex() {
	if (UV2.x > 0.5) {
		UV += uv_morph_offset(int(UV2.x));
	}
	bool is_hidden = diffuse.a <= 0.0 || (IN_SHADOW_PASS && !casts_shadow);
#ifdef EDGE
	VERTEX = (MODELVIEW_MATRIX * vec4(VERTEX, 1.0)).xyz;
	NORMAL = normalize(MODELVIEW_NORMAL_MATRIX * NORMAL);
	bool is_orthogonal = PROJECTION_MATRIX[3][3] != 0.0;
	float picture_height = 2.0 * (is_orthogonal ? 1.0 : abs(VERTEX.z)) / abs(PROJECTION_MATRIX[1][1]);
	float width = min(EDGE_WIDTH * picture_height, WIDEST_EDGE_METRES * length(MODEL_MATRIX[1].xyz));
	VERTEX += NORMAL * width * edge_size * UV2.y;
	// Where the width is zero, the edge would otherwise fight with the back of a double-sided surface.
	VERTEX += 2e-4 * (is_orthogonal ? vec3(0.0, 0.0, VERTEX.z) : VERTEX);
	is_hidden = is_hidden || IN_SHADOW_PASS || edge_size <= 0.0 || edge_color.a <= 0.0;
#endif
	if (is_hidden) {
		VERTEX = vec3(0.0);
	}
}

// `place` is 0 at the lit end of the ramp, and 1 at the shaded end.
vec3 toon_at(float place) {
	return tinted(textureLod(toon_texture, vec2(0.5, place), 0.0).rgb, toon_factor, toon_offset, 1.0);
}

// MMD's colour, made linear, under a light of the gamma colour `light` that comes from `to_light`.
vec3 shaded(Surface surface, vec3 light, vec3 to_light, float visibility) {
	float cosine = dot(surface.normal, to_light);
	vec3 color = ambient + diffuse.rgb * light;
	if (is_accessory) {
		color = ambient + diffuse.rgb * (max(light - 0.3, 0.0) + light / USUAL_LIGHT * max(cosine, 0.0) * visibility);
	}
	color = clamp(color, 0.0, 1.0) * surface.factor + surface.offset;
	color *= mix(toon_at(1.0), toon_at(0.5 - 0.5 * cosine), visibility);
	if (specular.w > 0.0) {
		float alignment = max(dot(surface.normal, normalize(to_light + surface.view)), 1e-6);
		color += specular.rgb * light * pow(alignment, specular.w) * visibility;
	}
	return from_gamma(color);
}

vec3 unlit(Surface surface) {
	return from_gamma((clamp(ambient, 0.0, 1.0) * surface.factor + surface.offset) * toon_at(1.0));
}

// What one of the scene's lights adds to the unlit colour. `light` is linear.
vec3 added_by(Surface surface, vec3 light, vec3 to_light, float visibility) {
	vec3 in_mmd = to_gamma(light * from_gamma(vec3(USUAL_LIGHT)));
	return max(shaded(surface, in_mmd, to_light, visibility) - unlit(surface), 0.0);
}

void fragment() {
	vec4 texel = texture(base_texture, UV);
#ifdef EDGE
	ALBEDO = to_output(from_gamma(edge_color.rgb));
	float alpha = edge_color.a * min(diffuse.a, 1.0) * texel.a;
#else
	// Godot turns the normal round on back faces, and MMD does not.
	vec3 normal = FRONT_FACING ? NORMAL : -NORMAL;
	vec3 factor = tinted(texel.rgb, texture_factor, texture_offset, 1.0);
	vec3 offset = vec3(0.0);
	if (sphere_mode != 0) {
		vec3 sphere = texture(sphere_texture, 0.5 + vec2(0.5, -0.5) * normal.xy).rgb;
		if (sphere_mode == 1) {
			factor *= tinted(sphere, sphere_factor, sphere_offset, 1.0);
		} else {
			offset = tinted(sphere, sphere_factor, sphere_offset, 0.0);
		}
	}
	surface_factor = factor;
	surface_offset = offset;
	surface_normal = normal;

	ALBEDO = vec3(0.0);
	EMISSION = to_output(unlit(Surface(factor, offset, normal, VIEW)));
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
	float alpha = min(diffuse.a, 1.0) * texel.a;
#endif
#ifdef ALPHA_BLEND
	// What cannot be seen must not hide what is drawn behind it later.
	if (alpha < 2.0 / 255.0) {
		discard;
	}
	ALPHA = min(alpha, 1.0);
#endif
}

#ifndef EDGE
void light() {
	Surface surface = Surface(surface_factor, surface_offset, surface_normal, VIEW);
	vec3 light_color = LIGHT_COLOR / PI;
	// The sun's attenuation is its shadow. A lamp's also holds its falloff.
	if (LIGHT_IS_DIRECTIONAL) {
		vec3 result = added_by(surface, light_color, LIGHT, receives_shadow ? ATTENUATION : 1.0);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
		vec3 earlier = vec3(0.0);
		for (int sun = 0; sun < int(scene_light(0).a); sun++) {
			vec4 direction = scene_light(2 + 2 * sun);
			vec3 to_sun = mat3(VIEW_MATRIX) * direction.xyz;
			vec3 sun_color = scene_light(3 + 2 * sun).rgb;
			if (dot(to_sun, LIGHT) > 0.999 && distance(sun_color, light_color) < 0.05) {
				result = direction.w > 0.5 ? to_add(unlit(surface) + earlier, max(result - earlier, 0.0)) : result;
				break;
			}
			earlier = max(earlier, added_by(surface, sun_color, to_sun, 1.0));
		}
#endif
		SPECULAR_LIGHT = max(SPECULAR_LIGHT, result);
	} else {
		// As in MMD, no amount of light takes a surface beyond its texture.
		vec3 most = max(from_gamma(surface.factor + surface.offset) - unlit(surface), SPECULAR_LIGHT);
		SPECULAR_LIGHT = min(SPECULAR_LIGHT + added_by(surface, light_color * ATTENUATION, LIGHT, 1.0), most);
	}
}
#endif
