import * as z from "zod";
import { Exchange, type Link } from "../../core/exchanges/exchange.ts";
import { everySubscriber, topicsOf } from "../../core/inspect/topics.ts";
import { rounded } from "../../core/monitor/series.ts";
import type { Queue } from "../../core/queue/queue.ts";
import { resourceName } from "../../core/session/guard.ts";
import { ClientLabel, type Label, QueueLabel } from "../../core/trace/labels.ts";
import { recentTraffic } from "../../core/trace/traffic.ts";
import { ANY_LEVELS, Destination, type Level, ONE_LEVEL } from "../../message/destination.ts";
import { EXCHANGE_LEVEL, exchangeAddressOf, namesAnExchange, TOPIC_EXCHANGE } from "../../message/exchange-address.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import { count, input, wholeNumber } from "../fields.ts";
import { type Call, operation } from "../operation.ts";
import { isOwnQueue, RouteEnds, routeEnd } from "./flow-of-routes.ts";
import { client, mayBrowse } from "./observing.ts";

const node = z.object({
  id: z.string().describe("the same from one answer to the next"),
  kind: z.enum([
    "producer",
    "exchange",
    "topic",
    "queue",
    "subscription",
    "consumer",
    "link",
    "bridge",
    "route",
    "endpoint",
  ]),
  name: z.string(),
  client: client.optional().describe("for a producer or a consumer"),
  depth: count.optional().describe("for a queue or a subscription: the messages that it holds"),
});

const edge = z.object({
  from: z.string(),
  to: z.string(),
  kind: z.enum(["send", "route", "binding", "subscription", "dead-letter", "delivery"]),
  rate: z.number().describe("messages a second, over the last ten seconds at most"),
});

export type Node = z.output<typeof node>;
type Edge = z.output<typeof edge>;
/** A node, and the destination whose permission shows it. */
export type End = readonly [Node, Destination | undefined];

const flow = z.object({
  nodes: z.array(node),
  edges: z.array(edge).describe("the busiest first"),
  truncated: z.boolean().describe("whether there are more edges"),
  measured: z.boolean().describe("false if the trace is off, so that there are no producers and no rates"),
});

export const flowOperations = [
  operation({
    name: "flow.show",
    summary: "show who sends where, how it is routed and who consumes it, with rates",
    permission: "filtered",
    changes: false,
    input: input({ edges: wholeNumber(1, 1000).default(200).describe("the most edges that the graph may have") }),
    output: flow,
    http: { method: "GET", path: "/flow" },
    async handle({ edges }, call) {
      const graph = new Graph(edges, mayBrowse(call.access));
      const routes = new RouteEnds(call.routes.statuses(call.host.context.vhost));
      for (const [from, to] of routes.ways(destinationEnd)) graph.add("route", from, to, 0);
      graph.fold = (end, side) => routes.fold(end, side);
      await addTraffic(graph, call);
      await addQuietWays(graph, call);
      const nodes = [...graph.nodes.values()].map((node) => withDepth(node, call));
      const { truncated } = graph;
      const sorted = [...graph.edges.values()].sort((a, b) => b.rate - a.rate);
      return { nodes, edges: sorted, truncated, measured: !!call.host.context.trace.ring };
    },
  }),
];

class Graph {
  readonly nodes = new Map<string, Node>();
  readonly edges = new Map<string, Edge>();
  truncated = false;
  /** What is drawn in an end's place. */
  fold: RouteEnds["fold"] = (end) => end;
  readonly #maxEdges: number;
  readonly #maySee: (destination: Destination) => boolean;

  constructor(maxEdges: number, maySee: (destination: Destination) => boolean) {
    this.#maxEdges = maxEdges;
    this.#maySee = maySee;
  }

  add(kind: Edge["kind"], start: End, end: End, rate: number): void {
    if (isOwnQueue(start) && isOwnQueue(end)) return;
    const [[from, source], [to, target]] = [this.fold(start, "from"), this.fold(end, "to")];
    if (from.id === to.id || (source && !this.#maySee(source)) || (target && !this.#maySee(target))) return;
    const key = JSON.stringify([from.id, to.id]);
    const known = this.edges.get(key);
    if (known === undefined && this.edges.size === this.#maxEdges) {
      this.truncated = true;
      return;
    }
    this.nodes.set(from.id, from).set(to.id, to);
    this.edges.set(key, {
      from: from.id,
      to: to.id,
      kind: known?.kind ?? kind,
      rate: rounded((known?.rate ?? 0) + rate),
    });
  }
}

async function addTraffic(graph: Graph, { host, slices }: Call): Promise<void> {
  const { hops, ms } = await recentTraffic(host.context.trace, slices);
  const busiestFirst = hops.sort((a, b) => b.count - a.count);
  await slices.each(busiestFirst, ({ from, to, topic, count }) => {
    const source = endOf(from, "producer", topic);
    const target = endOf(to, "consumer", topic);
    if (source && target) graph.add(kindOf(source[0], target[0]), source, target, (count * 1000) / ms);
  });
}

/** The ways that are there, though nothing has taken them lately. */
async function addQuietWays(graph: Graph, { host, slices, bridges }: Call): Promise<void> {
  const untilFull = function* <Item>(items: Iterable<Item>): Iterable<Item> {
    for (const item of items) {
      if (graph.truncated) return;
      yield item;
    }
  };
  await slices.each(untilFull(everySubscriber(host)), (subscriber) => {
    for (const topic of topicsOf(subscriber)) {
      graph.add("subscription", destinationEnd(topic), queueEnd(subscriber.queue, topic), 0);
    }
  });
  await slices.each(untilFull(host.context.activity.inUse), (queue) => {
    for (const { consumer } of queue.dispatcher.taps) {
      if (!consumer.browses) graph.add("delivery", queueEnd(queue), clientEnd(consumer.client, "consumer"), 0);
    }
  });
  await slices.each(untilFull(bridges.statuses(host.context.vhost)), ({ name, direction, to }) => {
    if (direction === "out") return;
    graph.add("send", otherBrokerEnd("bridge", name, "producer"), destinationEnd(destinationFromKey(to)), 0);
  });
  await slices.each(untilFull(everyBinding(host)), ({ source, target, key }) => {
    const from = source.name === TOPIC_EXCHANGE ? destinationEnd(topicOfBinding(key)) : exchangeEnd(source);
    graph.add("binding", from, target instanceof Exchange ? exchangeEnd(target) : queueEnd(target), 0);
  });
}

/** A send names only its destination, and not the queue that is there. */
function withDepth(node: Node, { host }: Call): Node {
  if (node.kind !== "queue" || node.depth !== undefined) return node;
  return { ...node, depth: host.queues.find(destinationFromKey(node.id))?.table.size };
}

function* everyBinding({ exchanges }: Call["host"]): Iterable<Link> {
  for (const { links } of exchanges.all()) yield* links.values();
}

function kindOf(from: Node, to: Node): Edge["kind"] {
  if (from.id.startsWith("producer:") || from.kind === "route") return "send";
  if (to.id.startsWith("consumer:") || to.kind === "route") return "delivery";
  if (from.depth !== undefined) return "dead-letter";
  if (to.kind === "subscription") return "subscription";
  return from.kind === "exchange" ? "binding" : "route";
}

function endOf(label: Label, role: "producer" | "consumer", topic: string | undefined): End | undefined {
  if (label instanceof ClientLabel) return clientEnd(label, role);
  if (!(label instanceof QueueLabel)) return destinationEnd(destinationFromKey(label));
  const { queue } = label;
  if (queue === undefined || queue.role !== undefined) return undefined;
  return queueEnd(queue, label.isForTopics && topic !== undefined ? destinationFromKey(topic) : undefined);
}

/** Each request over HTTP is a connection, so those of one user are shown as one. */
function clientEnd(label: ClientLabel, kind: "producer" | "consumer"): End {
  const { connection, protocol, user, clientId, address } = label;
  if (protocol === "route") return routeEnd(clientId ?? "");
  if (protocol === "link") return otherBrokerEnd("link", clientId ?? "", kind);
  if (protocol === "bridge") return otherBrokerEnd("bridge", clientId?.slice("bridge:".length) ?? "", kind);
  const isHttp = protocol === "http";
  const id = `${kind}:${isHttp ? `http:${user ?? ""}` : connection}`;
  return [
    { id, kind, name: clientId || user || (!isHttp && address) || protocol, client: label.describe() },
    undefined,
  ];
}

/** A link is two nodes, one for each way, so that the graph still runs from producers to consumers. */
function otherBrokerEnd(kind: "link" | "bridge", name: string, role: "producer" | "consumer"): End {
  return [{ id: `${role}:${kind}:${name}`, kind, name }, undefined];
}

function destinationEnd(destination: Destination): End {
  const isExchange = namesAnExchange(destination);
  const name = isExchange ? exchangeAddressOf(destination).exchange : destination.name;
  return [{ id: resourceName(destination), kind: isExchange ? "exchange" : destination.kind, name }, destination];
}

function exchangeEnd({ name }: Exchange): End {
  return destinationEnd(new Destination("topic", [EXCHANGE_LEVEL, name]));
}

function queueEnd({ destination, setup, table }: Queue, topic = destination): End {
  const depth = table.size;
  if (destination.kind === "queue") return [{ ...destinationEnd(destination)[0], depth }, destination];
  const name = setup.subscriptionName ?? destination.name;
  return [{ id: `subscription:${table.id}`, kind: "subscription", name, depth }, topic];
}

function topicOfBinding(key: string): Destination {
  const levelOf = (word: string): Level => (word === "*" ? ONE_LEVEL : word === "#" ? ANY_LEVELS : word);
  return new Destination("topic", key.split(".").map(levelOf));
}
