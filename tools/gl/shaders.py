"""GLSL 3.30 that only the moderngl renderer has: the CPU path and the backdrop."""

POSED_MAIN = """
uniform mat4 view_projection;
uniform mat4 world;

void main() {
    emit(world, position, normal);
    gl_Position = view_projection * vec4(world_position, 1.0);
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
