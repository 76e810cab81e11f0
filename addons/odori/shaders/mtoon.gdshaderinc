// MToon 1.0, the toon material of VRM. Each .gdshader beside this file picks an alpha mode and a side, and includes it.
//
// Godot multiplies ambient and diffuse light by ALBEDO, which leaves no way for a shade colour. So ALBEDO takes only
// the ambient light, and each light's toon term is added as specular light.

#include "mtoon_uniforms.gdshaderinc"
#include "color_space.gdshaderinc"
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
#include "added_light.gdshaderinc"
#endif

// The colours are linear, and the normal is in view space.
varying vec3 lit;
varying vec3 shade;
varying vec3 lit_rim;
varying vec3 glow;
varying vec3 surface_normal;
varying float ramp_shift;

vec2 turned(vec2 uv, float angle) {
	return vec2(dot(uv, vec2(cos(angle), sin(angle))), dot(uv, vec2(-sin(angle), cos(angle))));
}

vec2 transformed(vec2 uv) {
	return turned(uv * uv_transform.xy, uv_rotation) + uv_transform.zw;
}

vec2 moved(vec2 uv, mat3 own_transform) {
	return (own_transform * vec3(uv, 1.0)).xy;
}

// The UV of the base texture, which the other textures' UVs are derived from.
vec2 animated(vec2 uv) {
	if (uv_spin != 0.0 || uv_scroll != vec2(0.0)) {
		vec4 mask = textureLod(uv_mask_texture, moved(transformed(uv), uv_mask_uv), 0.0);
		float seconds = uv_time * (red_masks ? mask.r : mask.b);
		uv = turned(uv - 0.5, uv_spin * seconds) + 0.5 + uv_scroll * seconds;
	}
	return transformed(uv);
}

// A sampler's wrapping and filter are fixed in Godot's shaders, so glTF's other modes are imitated by moving the UV.
vec2 wrapped(vec2 uv, ivec2 texels) {
	vec2 size = vec2(texels);
	vec2 footprint = fwidth(uv);
	uv = mix(uv, 1.0 - abs(mod(uv, 2.0) - 1.0), equal(uv_wrap, ivec2(2)));
	vec2 margin = min(max(0.5 / size, footprint), 0.5);
	uv = mix(clamp(uv, margin, 1.0 - margin), uv, equal(uv_wrap, ivec2(0)));
	bool is_magnified = all(lessThan(footprint * size, vec2(1.0)));
	return nearest_filter && is_magnified ? (floor(uv * size) + 0.5) / size : uv;
}

// A macro, since Godot lets no function take samplers whose hints differ.
#define FETCH(map, at) (uv_wrap == ivec2(0) && !nearest_filter ? texture(map, at) \
		: textureGrad(map, wrapped(at, textureSize(map, 0)), dFdx(at), dFdy(at)))

// The matcap and the parametric rim. `view` points at the eye, so each eye of a headset gets its own.
vec3 rim_at(vec2 uv, vec3 normal, vec3 view) {
	vec3 rim = vec3(0.0);
	if (rim_color != vec3(0.0)) {
		rim = to_linear(rim_color) * pow(clamp(1.0 - dot(normal, view) + rim_lift, 0.0, 1.0), max(rim_power, 1e-4));
	}
	if (matcap_color != vec3(0.0)) {
		vec3 right = normalize(vec3(view.z, 0.0, -view.x));
		vec2 place = vec2(dot(right, normal), -dot(cross(view, right), normal));
		rim += to_linear(matcap_color) * to_linear(texture(matcap_texture, 0.5 + 0.495 * place).rgb);
	}
	if (rim_color != vec3(0.0) || matcap_color != vec3(0.0)) {
		rim *= to_linear(FETCH(rim_texture, moved(uv, rim_uv)).rgb);
	}
	return rim;
}

// Ambient light from the horizon is about the mean of that from above and below, which MToon pulls towards.
vec3 ambient_direction(vec3 normal, vec3 up) {
	vec3 horizon = normalize(vec3(1e-3, 0.0, 1.0) - up * up.z);
	return normalize(mix(normal, horizon, gi_equalization) + 1e-4 * up);
}

#ifdef OUTLINE
// Godot turns NORMAL round on back faces, and an outline is shaded as the surface that it surrounds.
varying vec3 outward;

void vertex() {
	vec4 mask = textureLod(outline_width_texture, moved(animated(UV), outline_width_uv), 0.0);
	float width = outline_width * (red_masks ? mask.r : mask.g);
	VERTEX = (MODELVIEW_MATRIX * vec4(VERTEX, 1.0)).xyz;
	NORMAL = normalize(MODELVIEW_NORMAL_MATRIX * NORMAL);
	TANGENT = normalize(mat3(MODELVIEW_MATRIX) * TANGENT);
	BINORMAL = normalize(mat3(MODELVIEW_MATRIX) * BINORMAL);
	outward = NORMAL;

	bool is_orthogonal = PROJECTION_MATRIX[3][3] != 0.0;
	if (outline_on_screen) {
		width *= 2.0 * (is_orthogonal ? 1.0 : abs(VERTEX.z)) / abs(PROJECTION_MATRIX[1][1]);
	}
	VERTEX += NORMAL * width;
	// Where the width is zero, the outline would otherwise fight with the back of a double-sided surface.
	VERTEX += 2e-4 * (is_orthogonal ? vec3(0.0, 0.0, VERTEX.z) : VERTEX);
	if (IN_SHADOW_PASS) {
		VERTEX = vec3(0.0);
	}
}
#endif

void fragment() {
	vec2 uv = animated(UV);
	vec4 base = FETCH(base_texture, uv);
#if defined(ALPHA_MASK) || defined(ALPHA_BLEND)
	ALPHA = base_color.a * base.a;
#endif
#ifdef ALPHA_MASK
	ALPHA_SCISSOR_THRESHOLD = alpha_cutoff;
#endif

#ifdef OUTLINE
	vec3 normal = normalize(outward);
	float side = 1.0;
#else
	vec3 normal = NORMAL;
	float side = FRONT_FACING ? 1.0 : -1.0;
#endif
	if (normal_scale != 0.0) {
		vec2 tilt = 2.0 * FETCH(normal_texture, moved(uv, normal_uv)).xy - 1.0;
		float height = sqrt(max(1.0 - dot(tilt, tilt), 1e-4));
		normal = normalize(side * normal_scale * (tilt.x * TANGENT + tilt.y * BINORMAL) + height * normal);
	}
	surface_normal = normal;

	ramp_shift = shading_shift;
	if (shading_shift_texture_scale != 0.0) {
		ramp_shift += shading_shift_texture_scale * FETCH(shading_shift_texture, moved(uv, shading_shift_uv)).r;
	}

	vec3 color = to_linear(base_color.rgb) * to_linear(base.rgb);
	vec3 rim = rim_at(uv, normal, VIEW);
	glow = rim * (1.0 - rim_lighting_mix);
	if (emission_color != vec3(0.0)) {
		vec3 emitted = FETCH(emission_texture, moved(uv, emission_uv)).rgb;
		glow += emission_strength * to_linear(emission_color) * to_linear(emitted);
	}

	// The share of the lit result that shows.
	vec3 tint = vec3(1.0);
	if (unlit) {
		glow += color;
		tint = vec3(0.0);
	}
#ifdef OUTLINE
	tint *= to_linear(outline_color) * outline_lighting_mix;
	glow = to_linear(outline_color) * mix(vec3(1.0), glow, outline_lighting_mix);
#endif
	lit = tint * color;
	shade = tint * to_linear(shade_color) * to_linear(FETCH(shade_texture, moved(uv, shade_uv)).rgb);
	lit_rim = tint * rim * rim_lighting_mix;

	ALBEDO = to_output(lit + lit_rim);
	EMISSION = to_output(glow);
	NORMAL = ambient_direction(normal, VIEW_MATRIX[1].xyz);
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}

// From 0 in the shade to 1 in the light.
float ramp_at(float shifted_cosine) {
	return clamp(0.5 + 0.5 * shifted_cosine / max(1.0 - shading_toony, 1e-4), 0.0, 1.0);
}

void light() {
	float ramp = ramp_at(dot(surface_normal, LIGHT) + ramp_shift);
	vec3 light_color = LIGHT_COLOR / PI;
	// The sun's attenuation is its shadow, which shows the shade colour. A lamp's also holds its falloff.
	if (LIGHT_IS_DIRECTIONAL) {
		ramp *= ATTENUATION;
	} else {
		light_color *= ATTENUATION;
	}
	vec3 result = light_color * (mix(shade, lit, ramp) + lit_rim);

#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	vec3 before = glow + scene_light(0).rgb * (lit + lit_rim);
	int sun_count = LIGHT_IS_DIRECTIONAL ? int(scene_light(0).a) : 0;
	for (int sun = 0; sun < sun_count; sun++) {
		vec4 direction = scene_light(2 + 2 * sun);
		vec3 to_sun = mat3(VIEW_MATRIX) * direction.xyz;
		vec3 sun_color = scene_light(3 + 2 * sun).rgb;
		if (dot(to_sun, LIGHT) > 0.999 && distance(sun_color, light_color) < 0.05) {
			result = direction.w > 0.5 ? to_add(before, result) : result;
			break;
		}
		before += sun_color * (mix(shade, lit, ramp_at(dot(surface_normal, to_sun) + ramp_shift)) + lit_rim);
	}
#endif
	SPECULAR_LIGHT += result;
}
