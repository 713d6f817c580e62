import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./setup.js";

/** These are the checks themselves, and the benchmark, which has tests of its own. */
const NOT_RUN = ["npm test", ".ci/run", "npm run bench"];

/** The README's code blocks. It throws on one that no check would run. */
export function readmeSnippets() {
  const readme = readFileSync(join(root, "README.md"), "utf8");
  const programs = [];
  const lines = [];
  for (const [block, language, code] of readme.matchAll(/^ *```(.*)\n([\s\S]*?)^ *```$/gm)) {
    if (language === "js") programs.push(code);
    else if (language === "sh") lines.push(...code.split("\n"));
    else throw new Error(`Nothing runs this block of the README:\n${block}`);
  }

  const [start, ...commands] = lines
    .map((line) => line.replace(/(^|\s)#.*/, "").trim())
    .filter((command) => command !== "" && !NOT_RUN.includes(command));
  if (!start?.startsWith("npm start")) throw new Error("The README's first command must start the broker.");
  if (programs.length === 0) throw new Error("The README has no program.");
  return { start, commands, programs };
}
