// Compatibility draws a light that casts shadows in a pass of its own, and adds it to the picture after both have been
// encoded as sRGB. That sum is far too bright. So such a light returns only what it takes to raise the encoded picture
// from what the light before it gave to the right total.

/** Odori fills this in. The first texel is the ambient light, with the number of suns. Then each sun has its direction
 * in the world, with 1 if it casts shadows, and its colour. */
uniform sampler2D scene_lights : hint_default_transparent, filter_nearest;

vec4 scene_light(int texel) {
	return texelFetch(scene_lights, ivec2(texel, 0), 0);
}

// Compatibility's own approximation of sRGB.
vec3 encoded(vec3 linear) {
	return max(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 0.0);
}

vec3 to_add(vec3 before, vec3 light) {
	return pow((encoded(before + light) - encoded(before) + 0.055) / 1.055, vec3(2.4));
}
