import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { BenchError, ROOT, runTool } from "../run/tools.ts";
import type { Broker, Route, Setup } from "./broker.ts";
import type { Protocol } from "./protocols.ts";
import { hasManyQueues, isCrowded, isSendOnly, isTopic, isUnacknowledged, type LoadRow } from "./rows.ts";

/** Also ActiveMQ's: Posthorn reads the same destination names and prefetch header. */
export const ACTIVEMQ_STOMP: Route = {
  protocol: "stomp",
  options: (name, row) => [
    "--dest",
    `/${isTopic(row) ? "topic" : "queue"}/${name}`,
    "--arg",
    "activemq.prefetchSize=1000",
  ],
};

export const byName = (name: string): string[] => ["--dest", name];
const isPlain = (row: LoadRow): boolean => !row.posthornOnly || hasManyQueues(row) || isUnacknowledged(row);

/** A durable queue for each subscriber. A crowd gets exclusive ones, so that no run leaves 1,000 queues behind. */
export const subscriberQueues = (name: string, row: LoadRow): string[] =>
  isTopic(row) && !isCrowded(row) ? ["--source", `${name}-%d`] : [];

/** The JMS rows have the client's defaults. On the others it works as loadgen does. */
export function jmsRoute(protocol: Protocol): Route {
  return {
    protocol,
    options: (name, row) => [...byName(name), ...(row.jms ? [] : ["--tuned", "--window", "1000"])],
    // With threads for each connection, a crowd would measure only the client.
    supports: (row) => !row.posthornOnly && !isCrowded(row),
  };
}

export const MQTT: Route = { protocol: "mqtt", options: byName, supports: isPlain };
export const OPENWIRE: Route = {
  protocol: "openwire-loadgen",
  options: byName,
  supports: (row) => isPlain(row) && !isUnacknowledged(row),
};
export const JMS_OPENWIRE = jmsRoute("openwire");
export const AMQP1: Route = { protocol: "amqp1", options: byName };

const ROUTES: Setup["routes"] = [
  AMQP1,
  ACTIVEMQ_STOMP,
  { protocol: "amqp091", options: (name, row) => [...byName(name), ...subscriberQueues(name, row)], supports: isPlain },
  MQTT,
  OPENWIRE,
  JMS_OPENWIRE,
  { protocol: "perftest", options: (name) => ["--queue", name] },
  { protocol: "client", options: byName },
  { protocol: "rhea", options: byName, supports: isSendOnly },
];

const programIn = (checkout: string): string => resolve(checkout, "dist/cli/main.js");

function build(id: string, title: string, checkout: string, install: () => void): Broker {
  return {
    id,
    title,
    ours: true,
    // On one core, the compiler needs this long to see the paths of five protocols.
    warmupSeconds: 30,
    setups: [{ id, title, syncs: true, routes: ROUTES }],
    install,
    prepare(directory, port) {
      const manifest = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
      const { version } = z.object({ version: z.string() }).parse(manifest);
      const data = join(directory, "data");
      return {
        version: `${version} (Node ${process.versions.node})`,
        command: [process.execPath, programIn(checkout), "start", "--port", String(port), "--data", data],
        home: resolve(checkout),
        port: () => port,
      };
    },
  };
}

export const POSTHORN = build("posthorn", "Posthorn", ROOT, () => runTool(["npm", "run", "--silent", "build"]));

export const BASELINE_ID = "baseline";

/** Another checkout, as it was last built. */
export function baseline(checkout: string): Broker {
  return build(BASELINE_ID, "Baseline", checkout, () => {
    if (!existsSync(programIn(checkout))) {
      throw new BenchError(`${programIn(checkout)} is missing. Run "npm ci" and "npm run build" in that checkout.`);
    }
  });
}
