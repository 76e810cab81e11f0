// The Compatibility renderer hands a shader sRGB colours and expects sRGB back. The others work in linear colour.

vec3 to_linear(vec3 color) {
	if (!OUTPUT_IS_SRGB) {
		return color;
	}
	return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThan(color, vec3(0.04045)));
}

// For ALBEDO and EMISSION. Compatibility decodes them with a cubic that is too dark near black, so this solves it.
vec3 to_output(vec3 linear) {
	if (!OUTPUT_IS_SRGB) {
		return linear;
	}
	const vec3 CUBIC = vec3(0.305306, 0.682171, 0.012523);
	vec3 guess = pow(max(linear, 0.0), vec3(1.0 / 2.2));
	vec3 value = guess * (guess * (guess * CUBIC.x + CUBIC.y) + CUBIC.z);
	vec3 slope = guess * (guess * 3.0 * CUBIC.x + 2.0 * CUBIC.y) + CUBIC.z;
	return guess - (value - linear) / slope;
}
