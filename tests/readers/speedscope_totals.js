// Usage: node speedscope_totals.js PACKAGE FILE
// Opens FILE with the importer in speedscope's PACKAGE, and prints what it made of it as JSON.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [, , speedscope, file] = process.argv;
const release = path.join(speedscope, "dist", "release");

function loadBundle(prefix) {
  const name = fs.readdirSync(release).find((n) => n.startsWith(prefix) && n.endsWith(".js"));
  vm.runInThisContext(fs.readFileSync(path.join(release, name), "utf8"));
}

try {
  loadBundle("speedscope.");
} catch (error) {
  // It has registered the modules that the importer needs by the time it looks for a page.
  if (!/window/.test(error.message)) throw error;
}
loadBundle("import.");
const importer = Object.keys(parcelRequire.modules).find((id) =>
  /exports\.importProfileGroupFromText=/.test(parcelRequire.modules[id][0]),
);

const warnings = [];
console.log = () => {};
console.warn = (text) => warnings.push(text);
parcelRequire(importer)
  .importProfileGroupFromText(path.basename(file), fs.readFileSync(file, "utf8"))
  .then((group) => {
    const profiles = group.profiles.map((profile) => {
      const zones = {};
      profile.forEachFrame((f) => (zones[f.name] = [f.getSelfWeight(), f.getTotalWeight()]));
      return { name: profile.getName(), zones };
    });
    process.stdout.write(JSON.stringify({ profiles, warnings }));
  });
