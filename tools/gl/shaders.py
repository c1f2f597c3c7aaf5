"""GLSL 3.30. The two paths differ only in how they pose a vertex."""

TABLE_WIDTH = 4096  # texels in a row of a data texture

_VERTEX_HEAD = """#version 330 core
uniform mat4 view_projection;
in vec3 position;
in vec3 normal;
in vec2 uv;
in vec4 color;
out vec3 world_position;
out vec3 world_normal;
out vec2 surface_uv;
out vec4 surface_color;

// The inverse transpose, less its scale: right under uneven and mirroring scale, and never a division by zero.
vec3 turn_normal(mat4 matrix, vec3 n) {
    mat3 m = mat3(matrix) / max(length(matrix[0].xyz) + length(matrix[1].xyz) + length(matrix[2].xyz), 1e-30);
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    vec3 turned = cofactors * n * (dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0);
    return turned / max(length(turned), 1e-30);
}

void emit(mat4 to_world, vec3 p, vec3 n) {
    world_position = (to_world * vec4(p, 1.0)).xyz;
    world_normal = turn_normal(to_world, n);
    surface_uv = uv;
    surface_color = color;
    gl_Position = view_projection * vec4(world_position, 1.0);
}
"""

POSED_VERTEX = (
    _VERTEX_HEAD
    + """
uniform mat4 world;
void main() { emit(world, position, normal); }
"""
)

SKINNING_VERTEX = (
    _VERTEX_HEAD
    + f"const int TABLE_WIDTH = {TABLE_WIDTH};"
    + """
uniform sampler2D characters;  // for each: the world matrix, the palette, the morph weights, what is visible
uniform sampler2D vertices;    // for each: joints and weights of every set, position and normal of every target
uniform int character_texels, weights_at, visible_at;  // the last two count floats
uniform int sets, targets;

vec4 fetch(sampler2D table, int texel) { return texelFetch(table, ivec2(texel % TABLE_WIDTH, texel / TABLE_WIDTH), 0); }
vec4 own(int texel) { return fetch(characters, gl_InstanceID * character_texels + texel); }
float own_number(int at) { return own(at / 4)[at % 4]; }
mat4 own_matrix(int texel) { return mat4(own(texel), own(texel + 1), own(texel + 2), own(texel + 3)); }

void main() {
    int first = gl_VertexID * 2 * (sets + targets);
    vec3 p = position, n = normal;
    for (int target = 0; target < targets; target++) {
        float weight = own_number(weights_at + target);
        if (weight == 0.0) continue;
        p += weight * fetch(vertices, first + 2 * (sets + target)).xyz;
        n += weight * fetch(vertices, first + 2 * (sets + target) + 1).xyz;
    }
    mat4 skin = mat4(0.0);
    for (int set = 0; set < sets; set++) {
        vec4 rows = fetch(vertices, first + 2 * set), weights = fetch(vertices, first + 2 * set + 1);
        for (int i = 0; i < 4; i++) if (weights[i] != 0.0) skin += weights[i] * own_matrix(4 + 4 * int(rows[i]));
    }
    emit(own_matrix(0) * skin, p, n);
    if (own_number(visible_at) == 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);  // outside the view
}
"""
)

SURFACE_FRAGMENT = """#version 330 core
uniform sampler2D image;
uniform vec4 base_color;
uniform vec3 to_light;
uniform vec4 shadow;  // with alpha above 0, the colour of every fragment
uniform float cutoff;
uniform bool blended, double_sided, unlit;
in vec3 world_position;
in vec3 world_normal;
in vec2 surface_uv;
in vec4 surface_color;
out vec4 fragment;

void main() {
    vec4 color = base_color * surface_color * texture(image, surface_uv);
    vec3 toward_eye = normalize(cross(normalize(dFdx(world_position)), normalize(dFdy(world_position))));
    if (color.a < cutoff) discard;
    if (shadow.a > 0.0) { fragment = shadow; return; }
    vec3 n = dot(world_normal, world_normal) > 1e-12 ? normalize(world_normal) : toward_eye;
    // A mirrored node reverses the winding but not the normals, so a face is a back only when both turn away.
    if (!gl_FrontFacing && dot(n, toward_eye) < 0.0) {
        if (!double_sided) discard;
        n = -n;
    }
    float key = 0.55 * max(dot(n, to_light) + 0.2, 0.0), fill = 0.16 * max(dot(n.xz, -to_light.xz), 0.0);
    vec3 light = (0.35 + 0.08 * n.y) * vec3(1, 1, 1.08) + key * vec3(1.03, 1, 0.9) + fill * vec3(0.8, 0.95, 1.2);
    vec3 lit = clamp(unlit ? color.rgb : color.rgb * light, 0.0, 1.0);
    vec3 srgb = mix(lit * 12.92, 1.055 * pow(lit, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, lit));
    fragment = vec4(srgb, blended ? color.a : 1.0);
}
"""

SCREEN_VERTEX = """#version 330 core
out vec2 screen;  // -1 to 1, from one triangle that covers the view
void main() {
    screen = vec2(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0);
    gl_Position = vec4(screen, 0.0, 1.0);
}
"""

GROUND_FRAGMENT = """#version 330 core
uniform mat4 screen_to_ground;  // to a space in which the ground is y = 0 and a tile is 1 wide
in vec2 screen;
out vec4 fragment;

vec3 unproject(float depth) { vec4 p = screen_to_ground * vec4(screen, depth, 1.0); return p.xyz / p.w; }

void main() {
    vec3 near = unproject(-1.0), way = unproject(0.9) - near;
    vec2 at = near.xz - way.xz * near.y / way.y, blur = fwidth(at) + 1e-6;
    // The mean of each axis's square wave over the pixel, so that far tiles melt together and do not shimmer.
    vec2 waves = 2.0 * (abs(fract((at - blur / 2.0) / 2.0) - 0.5) - abs(fract((at + blur / 2.0) / 2.0) - 0.5)) / blur;
    vec3 ground = mix(vec3(0.722, 0.784, 0.867), vec3(0.663, 0.729, 0.827), 0.5 + 0.5 * waves.x * waves.y);
    float seen = near.y > 0.0 ? smoothstep(0.0, 0.12, -normalize(way).y) : 0.0;
    vec3 sky = vec3(0.745, 0.824, 0.91);
    fragment = vec4(seen > 0.0 ? mix(sky, ground, seen) : sky, 1.0);
}
"""
