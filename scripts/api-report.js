// Compares the public types with the reports in api/, so that a change to them shows in review. `--update` remakes those.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { buildIfStale, declareTypesIfMissing, root } from "./setup.js";

const updating = process.argv.includes("--update");
const manifest = join(root, "package.json");
const { name, exports } = JSON.parse(readFileSync(manifest, "utf8"));

await buildIfStale();
declareTypesIfMissing();

const entries = Object.entries(exports).filter(([, { types }]) => types !== undefined);
const declarations = entries.map(([, { types }]) => join(root, types));
const configs = entries.map(([path, { types }]) => configFor(name + path.slice(1).replace("/", "-"), types));
const compilerState = CompilerState.create(configs[0], { additionalEntryPoints: declarations });

const results = configs.map((config) =>
  Extractor.invoke(config, { compilerState, localBuild: updating, printApiReportDiff: !updating }),
);
if (results.some(({ apiReportChanged }) => apiReportChanged) && !updating) {
  console.error("The public API is not as api/ says. If the change is meant, run: npm run update:api");
}
if (!results.every(({ succeeded }) => succeeded)) process.exitCode = 1;

function configFor(reportFileName, types) {
  const compilerOptions = { module: "nodenext", lib: ["es2023", "esnext.disposable"], types: ["node"], strict: true };
  return ExtractorConfig.prepare({
    packageJsonFullPath: manifest,
    configObjectFullPath: undefined,
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: join(root, types),
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: declarations } },
      apiReport: {
        enabled: true,
        reportFileName,
        reportFolder: join(root, "api"),
        reportTempFolder: join(root, ".cache/api"),
        // A type that is reached and not exported is public all the same.
        includeForgottenExports: true,
      },
    },
  });
}
