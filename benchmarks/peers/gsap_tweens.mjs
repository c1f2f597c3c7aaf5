// GSAP tweening x, y and z of plain objects. Prints JSON: the least CPU seconds of a tick, and some results to check.
// Usage: node gsap_tweens.mjs COUNT ROUNDS TICKS_A_ROUND
import { gsap } from "gsap";

const [count, rounds, ticks] = process.argv.slice(2).map(Number);
const cpuSeconds = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
};

gsap.ticker.remove(gsap.updateRoot);
const points = Array.from({ length: count }, () => ({ x: 0, y: 0, z: 0 }));
const begun = gsap.globalTimeline.time();
points.forEach((point, i) => gsap.to(point, { x: i, y: 2, z: 3, duration: 100 + (i % 7), ease: "power1.inOut" }));

let frame = 0;
let best = Infinity;
for (let round = 0; round < rounds; round++) {
  const start = cpuSeconds();
  for (let tick = 0; tick < ticks; tick++) {
    const before = points[count - 1].x;
    gsap.updateRoot(begun + ++frame / 60);
    if (points[count - 1].x === before) throw new Error(`frame ${frame} moved nothing`);
  }
  best = Math.min(best, (cpuSeconds() - start) / ticks);
}
console.log(JSON.stringify({ version: gsap.version, seconds: best, last: points.slice(-7).map((p) => [p.x, p.y, p.z]) }));
gsap.ticker.sleep();
