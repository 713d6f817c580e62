import { type Browser, chromium } from "playwright-core";
import { runTool } from "./tools.ts";

const STAY_ON_LOOPBACK = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--no-proxy-server",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

/** The one that CHROMIUM names, or else the one on the PATH. Playwright ends it when this process ends. */
export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM || runTool(["which", "chromium"]).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", ...STAY_ON_LOOPBACK] });
}
