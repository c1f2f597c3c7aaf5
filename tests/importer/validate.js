// Prints the validator's errors for each GLB file named, as one JSON object.
const fs = require("fs");
const validator = require("gltf-validator");

async function main() {
  const errors = {};
  for (const path of process.argv.slice(2)) {
    const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(path)), { maxIssues: 0 });
    errors[path] = report.issues.messages
      .filter((message) => message.severity === 0)
      .slice(0, 10)
      .map((message) => `${message.code} ${message.pointer}: ${message.message}`);
  }
  console.log(JSON.stringify(errors));
}

main();
