import { join } from "node:path";
import { z } from "zod";
import { BenchError, ROOT, runTool } from "../run/tools.ts";
import type { Broker, Route, Setup } from "./broker.ts";
import { ACTIVEMQ_STOMP, AMQP1, byName, JMS_OPENWIRE, jmsRoute, MQTT, OPENWIRE, subscriberQueues } from "./posthorn.ts";
import { wireNameOf } from "./protocols.ts";
import { isCrowded, isDurable, isTopic } from "./rows.ts";

const SCRIPT = ["bash", join(ROOT, "bench/peers")];
const Prepared = z.object({
  version: z.string(),
  ports: z.record(z.string(), z.number()),
  launch: z.string(),
  home: z.string(),
});

/** A broker that the `peers` script knows by this id. */
function peer(facts: Omit<Broker, "install" | "prepare">): Broker {
  return {
    ...facts,
    install: () => runTool([...SCRIPT, "install", facts.id]),
    prepare(directory, basePort) {
      const output = runTool([...SCRIPT, "prepare", facts.id, String(basePort)], { PEERS_RUN: directory });
      const { version, ports, launch, home } = Prepared.parse(JSON.parse(output));
      return {
        version,
        command: ["bash", launch],
        home,
        port(protocol) {
          const port = ports[protocol.startsWith("amqp") || protocol === "perftest" ? "amqp" : wireNameOf(protocol)];
          if (port === undefined) throw new BenchError(`${facts.title} has no port for ${protocol}.`);
          return port;
        },
      };
    },
  };
}

const login = ["--user", "guest", "--password", "guest"];

/** RabbitMQ's two fast protocols. Its STOMP plug-in reaches less than half their persistent rate. */
function rabbitRoutes(queueType: string): [Route, Route] {
  const amqp091: Route = {
    protocol: "amqp091",
    options(name, row) {
      return [...login, "--dest", name, ...subscriberQueues(name, row), "--arg", `x-queue-type=${queueType}`];
    },
  };
  const amqp1: Route = {
    protocol: "amqp1",
    declareBy: amqp091,
    supports: (row) => !isCrowded(row),
    options: (name, row) =>
      isTopic(row)
        ? [...login, "--dest", `/exchanges/amq.topic/${name}`, "--source", `/queues/${name}-%d`]
        : [...login, "--dest", `/queues/${name}`],
  };
  return [amqp091, amqp1];
}

const QUORUM_PERFTEST: Route = { protocol: "perftest", options: (name) => ["--queue", name, "--quorum-queue"] };
const CLASSIC_ROUTES: Setup["routes"] = [JMS_OPENWIRE, OPENWIRE, ACTIVEMQ_STOMP, { ...AMQP1, optional: () => true }];
const ARTEMIS_ROUTES: Setup["routes"] = [
  AMQP1,
  jmsRoute("core"),
  OPENWIRE,
  { ...JMS_OPENWIRE, optional: (row) => !row.jms },
];
const RABBIT_MQTT: Route = { protocol: "mqtt", options: (name) => [...login, ...byName(name)] };
const BULLMQ: Route = { protocol: "bullmq", options: byName };
const PG_BOSS: Route = { protocol: "pgboss", options: byName };
const NATS: Route = { protocol: "nats", options: byName };
// It syncs each message, and delivers none while sends are waiting. With 1,000 of those, a short run could see no delivery.
const NATS_IN_STEP: Route = {
  protocol: "nats",
  options: (name) => [...byName(name), "--window", "50", "--inflight", "100"],
};

export const POSTGRES = peer({
  id: "postgres",
  title: "PostgreSQL",
  optional: true,
  warmupSeconds: 5,
  setups: [{ id: "postgres", title: "PostgreSQL", syncs: true, routes: [PG_BOSS] }],
});

/** It needs a database, so only the case that has one runs it. */
export const ACTIVEMQ_JDBC = peer({
  id: "activemq-jdbc",
  title: "ActiveMQ Classic on JDBC",
  warmupSeconds: 45,
  setups: [{ id: "activemq-jdbc", title: "ActiveMQ Classic on JDBC", syncs: true, routes: [ACTIVEMQ_STOMP] }],
});

/** It has fixed routes, so only their case runs it. */
export const CAMEL = peer({
  id: "camel",
  title: "Camel",
  warmupSeconds: 45,
  setups: [{ id: "camel", title: "Camel", syncs: true, routes: [ACTIVEMQ_STOMP] }],
});

export const PEERS: readonly Broker[] = [
  peer({
    id: "rabbitmq",
    title: "RabbitMQ",
    warmupSeconds: 5,
    setups: [
      {
        id: "quorum",
        title: "RabbitMQ quorum",
        syncs: true,
        routes: [...rabbitRoutes("quorum"), QUORUM_PERFTEST],
        supports: isDurable,
      },
      { id: "classic", title: "RabbitMQ classic", syncs: false, routes: rabbitRoutes("classic") },
      { id: "rabbitmq-mqtt", title: "RabbitMQ", syncs: false, routes: [RABBIT_MQTT], optional: () => true },
    ],
  }),
  peer({
    id: "activemq6",
    title: "ActiveMQ Classic",
    // On one core, Java's compiler is still the busiest thread after 25 s of load.
    warmupSeconds: 45,
    setups: [{ id: "activemq6", title: "ActiveMQ Classic", syncs: true, routes: CLASSIC_ROUTES }],
  }),
  peer({
    id: "artemis",
    title: "Artemis",
    warmupSeconds: 45,
    setups: [{ id: "artemis", title: "Artemis", syncs: true, routes: ARTEMIS_ROUTES }],
  }),
  peer({
    id: "mosquitto",
    title: "Mosquitto",
    warmupSeconds: 1,
    setups: [{ id: "mosquitto", title: "Mosquitto", syncs: false, routes: [MQTT] }],
  }),
  peer({
    id: "aedes",
    title: "Aedes",
    warmupSeconds: 3,
    setups: [{ id: "aedes", title: "Aedes", syncs: false, routes: [MQTT] }],
  }),
  peer({
    id: "nats",
    title: "NATS",
    warmupSeconds: 1,
    setups: [
      { id: "jetstream", title: "NATS JetStream", syncs: false, routes: [NATS], supports: isDurable },
      { id: "nats-core", title: "NATS core", syncs: false, routes: [NATS], supports: (row) => !isDurable(row) },
    ],
  }),
  peer({
    id: "nats-sync",
    title: "NATS, sync always",
    warmupSeconds: 1,
    setups: [
      {
        id: "jetstream-sync",
        title: "NATS JetStream, sync always",
        syncs: true,
        routes: [NATS_IN_STEP],
        supports: isDurable,
      },
    ],
  }),
  peer({
    id: "redis",
    title: "Redis",
    optional: true,
    warmupSeconds: 5,
    setups: [{ id: "redis", title: "Redis", syncs: false, routes: [BULLMQ] }],
  }),
  peer({
    id: "redis-sync",
    title: "Redis, appendfsync always",
    optional: true,
    warmupSeconds: 5,
    setups: [{ id: "redis-sync", title: "Redis, appendfsync always", syncs: true, routes: [BULLMQ] }],
  }),
  POSTGRES,
];
