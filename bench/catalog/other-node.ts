import { resolve } from "node:path";
import { runTool } from "../run/tools.ts";
import type { Broker } from "./broker.ts";
import { POSTHORN } from "./posthorn.ts";

export const OTHER_NODE_ID = "other-node";

/** This checkout, run by another Node. */
export function onOtherNode(path: string): Broker {
  const node = resolve(path);
  const nodeVersion = runTool([node, "--print", "process.versions.node"]).trim();
  const title = `Posthorn, Node ${Number.parseInt(nodeVersion, 10)}`;
  return {
    ...POSTHORN,
    id: OTHER_NODE_ID,
    title,
    setups: [{ ...POSTHORN.setups[0], id: OTHER_NODE_ID, title }],
    prepare(directory, basePort) {
      const launch = POSTHORN.prepare(directory, basePort);
      const version = launch.version.replace(process.versions.node, nodeVersion);
      return { ...launch, version, command: launch.command.with(0, node) };
    },
  };
}
