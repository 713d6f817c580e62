import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildOnce, ROOT, runTool } from "./tools.ts";

const FOLDER = join(ROOT, "bench/jms");

/** Returns the driver's class path. */
export function buildJmsDriver(): string {
  const pom = join(FOLDER, "pom.xml");
  const sources = readdirSync(join(FOLDER, "driver")).map((name) => join(FOLDER, "driver", name));
  const built = buildOnce("jms-driver", [pom, ...sources], (output) => {
    const copyLibraries = ["--activate-profiles", "driver", "dependency:copy-dependencies"];
    runTool(["mvn", "--batch-mode", "--quiet", "--file", pom, ...copyLibraries, `-DoutputDirectory=${output}`]);
    runTool(["javac", "-Xlint:all,-path", "-Werror", "-cp", join(output, "*"), "-d", output, ...sources]);
  });
  return `${built}:${join(built, "*")}`;
}

export function jmsDriverCommand(): string[] {
  const java = ["java", "-Xms512M", "-Xmx512M", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"];
  return [...java, "-cp", buildJmsDriver(), "Driver"];
}
