"""GLSL 3.30. A vertex shader is `VERTEX`, perhaps `SKINNING`, and the host's own `main`."""

from .tables import TABLE_WIDTH

ATTRIBUTES = ("position", "uv", "normal", "color")  # in the order of their locations


def source(*parts: str, **defines: object) -> str:
    """A whole shader."""
    return "\n".join(["#version 330 core", *(f"#define {name} {value}" for name, value in defines.items()), *parts])


VERTEX = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec3 normal;
layout(location = 3) in vec4 color;
uniform vec4 base_color;
uniform float cutoff;
out vec3 world_position;
out vec3 world_normal;
out vec2 surface_uv;
out vec4 surface_color;
flat out float surface_cutoff;
flat out int is_mirrored;

// The inverse transpose, less its scale: right under uneven and mirroring scale, and never a division by zero.
vec3 turn_normal(mat4 matrix, vec3 n) {
    mat3 m = mat3(matrix) / max(length(matrix[0].xyz) + length(matrix[1].xyz) + length(matrix[2].xyz), 1e-30);
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    vec3 turned = cofactors * n * (dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0);
    return turned / max(length(turned), 1e-30);
}

// Write every output but gl_Position, from a point and a normal in model space.
void emit(mat4 world, vec3 p, vec3 n) {
    world_position = (world * vec4(p, 1.0)).xyz;
    world_normal = turn_normal(world, n);
    surface_uv = uv;
    surface_color = base_color * color;
    surface_cutoff = cutoff;
    is_mirrored = int(determinant(mat3(world)) < 0.0);
}
"""

SKINNING = (
    f"const int TABLE_WIDTH = {TABLE_WIDTH};"
    + """
#ifndef TABLE_ORDER
#define TABLE_ORDER rgba
#endif
uniform sampler2D characters;  // see CharacterLayout
uniform sampler2D vertices;    // see deformers_of
uniform int character_texels;
uniform int material_at;       // in texels; 0 unless a clip animates the material
uniform int weights_at;        // in floats
uniform int sets, targets;

vec4 fetch(sampler2D table, int texel) {
    return texelFetch(table, ivec2(texel % TABLE_WIDTH, texel / TABLE_WIDTH), 0).TABLE_ORDER;
}
vec4 texel_of(int character, int at) { return fetch(characters, character * character_texels + at); }
float number_of(int character, int at) { return texel_of(character, at / 4)[at % 4]; }
mat4 matrix_of(int c, int at) {
    return mat4(texel_of(c, at), texel_of(c, at + 1), texel_of(c, at + 2), texel_of(c, at + 3));
}

// Morph, skin and emit this vertex for one character. Gives its position in model space.
vec3 emit_skinned(int character, mat4 world) {
    int first = gl_VertexID * 2 * (sets + targets);
    vec3 p = position, n = normal;
    for (int target = 0; target < targets; target++) {
        float weight = number_of(character, weights_at + target);
        if (weight == 0.0) continue;
        p += weight * fetch(vertices, first + 2 * (sets + target)).xyz;
        n += weight * fetch(vertices, first + 2 * (sets + target) + 1).xyz;
    }
    mat4 skin = mat4(0.0);
    for (int set = 0; set < sets; set++) {
        vec4 rows = fetch(vertices, first + 2 * set), weights = fetch(vertices, first + 2 * set + 1);
        for (int i = 0; i < 4; i++) {
            if (weights[i] != 0.0) skin += weights[i] * matrix_of(character, 4 + 4 * int(rows[i]));
        }
    }
    p = (skin * vec4(p, 1.0)).xyz;
    emit(world, p, turn_normal(skin, n));
    if (material_at > 0) {
        vec4 along_u = texel_of(character, material_at + 1), along_v = texel_of(character, material_at + 2);
        surface_color = texel_of(character, material_at) * color;
        surface_uv = vec2(dot(along_u.xyz, vec3(uv, 1.0)), dot(along_v.xyz, vec3(uv, 1.0)));
        surface_cutoff = along_u.w;
    }
    return p;
}
"""
)

INSTANCED_MAIN = """
uniform mat4 view_projection;
uniform int visible_at;  // in floats

void main() {
    gl_Position = vec4(2.0, 2.0, 2.0, 1.0);  // outside the view
    if (number_of(gl_InstanceID, visible_at) == 0.0) return;
    emit_skinned(gl_InstanceID, matrix_of(gl_InstanceID, 0));
    gl_Position = view_projection * vec4(world_position, 1.0);
}
"""

FRAGMENT = """
uniform sampler2D image;
uniform vec2 mirrored_wrap;  // 1 along an axis on which the texture repeats in mirror images, and else 0
uniform vec3 to_light;
uniform vec4 shadow;  // with alpha above 0, the colour of every fragment
uniform bool blended, double_sided, unlit;
#ifdef TINT
uniform vec4 TINT;
#endif
in vec3 world_position;
in vec3 world_normal;
in vec2 surface_uv;
in vec4 surface_color;
flat in float surface_cutoff;
flat in int is_mirrored;
out vec4 fragment;

const float DEEPEST_MIPMAP = 4.0;  // deeper levels smear an atlas's swatches into each other

vec4 linear_texel() {
    vec2 at = mix(surface_uv, 1.0 - abs(mod(surface_uv, 2.0) - 1.0), mirrored_wrap);
    vec2 size = vec2(textureSize(image, 0));
    float level = log2(max(max(length(dFdx(at) * size), length(dFdy(at) * size)), 1.0));
    vec4 texel = texture(image, at, min(DEEPEST_MIPMAP - level, 0.0));
#ifdef DECODE_SRGB
    texel.rgb = mix(texel.rgb / 12.92, pow((texel.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, texel.rgb));
#endif
    return texel;
}

void main() {
    vec4 color = surface_color * linear_texel();
    vec3 toward_eye = normalize(cross(normalize(dFdx(world_position)), normalize(dFdy(world_position))));
    if (color.a < surface_cutoff) discard;
    if (shadow.a > 0.0) { fragment = shadow; return; }
    vec3 n = dot(world_normal, world_normal) > 1e-12 ? normalize(world_normal) : toward_eye;
    // A mirrored joint reverses the winding but not the normals, so a face is a back only when both turn away.
    if (gl_FrontFacing == bool(is_mirrored) && dot(n, toward_eye) < 0.0) {
        if (!double_sided) discard;
        n = -n;
    }
    float key = 0.55 * max(dot(n, to_light) + 0.2, 0.0), fill = 0.16 * max(dot(n.xz, -to_light.xz), 0.0);
    vec3 light = (0.35 + 0.08 * n.y) * vec3(1, 1, 1.08) + key * vec3(1.03, 1, 0.9) + fill * vec3(0.8, 0.95, 1.2);
    vec3 lit = clamp(unlit ? color.rgb : color.rgb * light, 0.0, 1.0);
    vec3 srgb = mix(lit * 12.92, 1.055 * pow(lit, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, lit));
    fragment = vec4(srgb, blended ? color.a : 1.0);
#ifdef TINT
    fragment *= TINT;
#endif
}
"""
