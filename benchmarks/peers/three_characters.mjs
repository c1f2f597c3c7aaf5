// Crossfades the standard character in three.js. It answers each line ["command", ...arguments] with one line of JSON.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { AnimationMixer, REVISION, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";

let crowd = [];
let dt = 0;
let skinned = false;
const vertex = new Vector3();

function advance(character, seconds) {
  const { mixer, root, mesh, positions } = character;
  mixer.update(seconds);
  root.updateMatrixWorld();
  mesh.skeleton.update();
  if (!skinned) return;
  for (let index = 0; index < positions.length / 3; index++) {
    mesh.getVertexPosition(index, vertex).toArray(positions, 3 * index);
  }
}

// A sum of the last values written, which moves with the whole limb.
function probe({ mesh, positions }) {
  const values = skinned ? positions : mesh.skeleton.boneMatrices;
  return values.at(-2) + values.at(-3) + values.at(-4);
}

const commands = {
  async start(path, phases, blend, step, withVertices) {
    const gltf = await new GLTFLoader().parseAsync(new Uint8Array(readFileSync(path)).buffer, "");
    [dt, skinned] = [step, withVertices];
    crowd = phases.map((phase) => {
      const root = clone(gltf.scene);
      const mixer = new AnimationMixer(root);
      const mesh = root.getObjectByProperty("isSkinnedMesh", true);
      // Fixed weights cost it less than a running fade.
      gltf.animations.forEach((clip, number) => {
        const action = mixer.clipAction(clip).setEffectiveWeight(number ? blend : 1 - blend);
        action.play().time = phase * clip.duration;
      });
      const positions = new Float32Array(skinned ? 3 * mesh.geometry.attributes.position.count : 0);
      return { root, mixer, mesh, positions };
    });
    return REVISION;
  },

  tick() {
    for (const character of crowd) advance(character, dt);
  },

  result(number) {
    const { mesh, positions } = crowd[number];
    return Array.from(skinned ? positions : mesh.skeleton.boneMatrices);
  },

  // Seconds a frame in the quickest batch. The first fills the caches.
  seconds(calls, repeats) {
    const probes = new Float64Array((calls + 1) * crowd.length);
    let best = Infinity;
    for (let batch = 0; batch <= repeats; batch++) {
      let at = 0;
      for (const character of crowd) probes[at++] = probe(character);
      const start = performance.now();
      for (let call = 0; call < calls; call++) {
        for (const character of crowd) {
          advance(character, dt);
          probes[at++] = probe(character);
        }
      }
      if (batch) best = Math.min(best, performance.now() - start);
      assert(probes.every((value, index) => value !== probes[index + crowd.length]), "a frame left a pose unchanged");
    }
    return best / 1000 / calls;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  console.log(JSON.stringify((await commands[name](...values)) ?? null));
}
