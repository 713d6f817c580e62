import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildOnce, ROOT, runTool } from "./tools.ts";

const FOLDER = join(ROOT, "bench/jms");
export const POM = join(FOLDER, "pom.xml");

export function copyLibraries(profile: string, folder: string): void {
  const goal = ["--activate-profiles", profile, "dependency:copy-dependencies", `-DoutputDirectory=${folder}`];
  runTool(["mvn", "--batch-mode", "--quiet", "--file", POM, ...goal]);
}

/** Returns the driver's class path. */
export function buildJmsDriver(): string {
  const sources = readdirSync(join(FOLDER, "driver")).map((name) => join(FOLDER, "driver", name));
  const built = buildOnce("jms-driver", [POM, ...sources], (output) => {
    copyLibraries("driver", output);
    runTool(["javac", "-Xlint:all,-path", "-Werror", "-cp", join(output, "*"), "-d", output, ...sources]);
  });
  return `${built}:${join(built, "*")}`;
}

export function jmsDriverCommand(): string[] {
  const java = ["java", "-Xms512M", "-Xmx512M", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"];
  return [...java, "-cp", buildJmsDriver(), "Driver"];
}
