// Compatibility draws a light that casts shadows in a pass of its own, and adds it to the picture after both have been
// tone mapped and encoded as sRGB. That sum is far too bright. So such a light returns only what it takes to raise the
// encoded picture from what the light before it gave to the right total.

/** Odori fills this in. The first texel is the ambient light, with the number of suns. The second is the exposure, and
 * the white point if each pass goes through the filmic curve. Then each sun has its direction in the world, with 1 if it
 * casts shadows, and its colour. */
uniform sampler2D scene_lights : hint_default_transparent, filter_nearest;

// The filmic tone mapper is the ratio of these two quadratics. Each has its highest power first.
const vec3 FILMIC_ABOVE = vec3(0.85067, 0.04, 0.0);
const vec3 FILMIC_BELOW = vec3(0.88, 0.6, 0.06);

vec4 scene_light(int texel) {
	return texelFetch(scene_lights, ivec2(texel, 0), 0);
}

vec3 filmic(vec3 x) {
	return (FILMIC_ABOVE.x * x + FILMIC_ABOVE.y) * x / ((FILMIC_BELOW.x * x + FILMIC_BELOW.y) * x + FILMIC_BELOW.z);
}

vec3 inverse_filmic(vec3 y) {
	vec3 a = max(FILMIC_ABOVE.x - FILMIC_BELOW.x * y, 1e-4);
	vec3 b = FILMIC_ABOVE.y - FILMIC_BELOW.y * y;
	return (sqrt(b * b + 4.0 * a * FILMIC_BELOW.z * y) - b) / (2.0 * a);
}

// What a pass writes for this light. The last step is Compatibility's own approximation of sRGB.
vec3 encoded(vec3 light, float exposure, float white) {
	light *= exposure;
	if (white > 0.0) {
		light = filmic(light) / filmic(vec3(white));
	}
	return max(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, 0.0);
}

vec3 decoded(vec3 written, float exposure, float white) {
	vec3 light = pow((written + 0.055) / 1.055, vec3(2.4));
	if (white > 0.0) {
		light = inverse_filmic(light * filmic(vec3(white)));
	}
	return light / exposure;
}

vec3 to_add(vec3 before, vec3 light) {
	vec4 tone = scene_light(1);
	return decoded(encoded(before + light, tone.x, tone.y) - encoded(before, tone.x, tone.y), tone.x, tone.y);
}
