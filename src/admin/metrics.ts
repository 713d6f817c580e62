import * as z from "zod";
import { Greatest } from "../core/inspect/greatest.ts";
import { oldestAge } from "../core/inspect/oldest.ts";
import { figuresOf } from "../core/inspect/queues.ts";
import { COUNTS, DEPTHS } from "../core/monitor/activity.ts";
import type { Queue } from "../core/queue/queue.ts";
import { isNamedByBroker } from "../core/routing/reserved.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import { VERSION } from "../system/version.ts";
import { wholeNumber } from "./fields.ts";
import { type Call, operation } from "./operation.ts";
import { addBridgeMetrics } from "./operations/bridges.ts";
import { MEMBER_STATES, stateOf } from "./operations/group.ts";
import { addLinkMetrics } from "./operations/links.ts";
import { mayBrowse } from "./operations/observing.ts";
import { addRouteMetrics } from "./operations/routes.ts";
import { addRole, Exposition } from "./words/exposition.ts";

const MEANINGS: Record<(typeof COUNTS)[number], [name: string, help: string]> = {
  enqueued: ["enqueued", "Messages taken in"],
  delivered: ["delivered", "Deliveries made"],
  acknowledged: ["acknowledged", "Messages consumed"],
  expired: ["expired", "Messages that expired"],
  deadLettered: ["dead_lettered", "Messages sent to the dead letters"],
  dropped: ["dropped", "Messages dropped by a policy"],
};

/** It is in no table, since Prometheus expects it at `/metrics` and as text. It covers every virtual host. */
export const metricsOperation = operation({
  name: "metrics.read",
  summary: "give figures in Prometheus's text format",
  permission: "filtered",
  changes: false,
  input: z.strictObject({ queues: wholeNumber(0, 10_000).default(1000) }),
  output: z.object({ text: z.string() }),
  http: { method: "GET", path: "/metrics" },
  async handle({ queues }, call) {
    const out = new Exposition();
    const deepest = new Greatest<[VirtualHost, Queue]>(queues);
    await call.host.context.store.measureDisk();
    addProcess(out, call);
    addGroup(out, call);
    for (const host of call.core.virtualHosts()) {
      const access = call.accessTo(host.context.vhost);
      const maySee = mayBrowse(access);
      if (access.allows("browse", "everything")) {
        const { vhost } = host.context;
        addHost(out, host);
        addLinkMetrics(out, vhost, call.network.statuses(vhost));
        addRouteMetrics(out, vhost, call.routes.statuses(vhost));
        addBridgeMetrics(out, call.bridges.statuses(vhost));
      }
      await call.slices.each(host.queues.all(), (queue) => {
        const { destination, table } = queue;
        // Their names are never used again, so each would be a new series.
        const isPassing = destination.isTemporary || isNamedByBroker(destination);
        if (!isPassing && maySee(destination)) deepest.offer([host, queue], table.size);
      });
    }
    const shown = deepest.items();
    out.gauge("queues_omitted", "Queues that have no series of their own.", {}, deepest.offered - shown.length);
    for (const [host, queue] of shown) await addQueue(out, host, queue, call);
    return { text: out.toString() };
  },
});

function addProcess(out: Exposition, { host }: Call): void {
  const { usage, alarms } = host.context.store;
  const { user, system } = process.cpuUsage();
  out.gauge("build_info", "The version, as a label.", { version: VERSION }, 1);
  out.counter("process_cpu_seconds", "Processor time used by the process.", {}, (user + system) / 1e6);
  out.gauge("process_resident_memory_bytes", "All that the process has in memory.", {}, process.memoryUsage.rss());
  out.gauge("memory_used_bytes", "Memory that only consuming gives back.", {}, usage.memoryBytes);
  out.gauge("memory_limit_bytes", "The use at which the memory alarm is raised.", {}, usage.memoryLimitBytes);
  for (const alarm of ["memory", "disk"] as const) {
    out.gauge("alarm", "1 while producers are held back.", { alarm }, Number(alarms.includes(alarm)));
  }
  if (usage.disk === undefined) return;
  out.gauge("disk_used_bytes", "The size of the journal and of large bodies.", {}, usage.disk.usedBytes);
  out.gauge("disk_free_bytes", "What the store can still write.", {}, usage.disk.freeBytes);
  out.gauge("disk_min_free_bytes", "With less free, the disk alarm is raised.", {}, usage.disk.minFreeBytes);
}

function addGroup(out: Exposition, { group: { roll } }: Call): void {
  addRole(out, "active");
  if (roll === undefined) return;
  out.gauge("group_epoch", "Raised by each takeover.", {}, roll.epoch);
  out.gauge("group_synchronous_standby", "1 if PostgreSQL has one.", {}, Number(roll.hasSynchronousStandby));
  for (const state of MEMBER_STATES) {
    const { length } = roll.members.filter((member) => stateOf(member) === state);
    out.gauge("group_members", "Brokers that share the store.", { state }, length);
  }
}

function addHost(out: Exposition, { context: { vhost, activity }, queues, branches }: VirtualHost): void {
  const { totals, connections } = activity;
  out.gauge("connections", "Open connections.", { vhost }, connections);
  out.gauge("queues", "Queues.", { vhost }, queues.count);
  out.gauge("prepared_transactions", "XA transactions that wait for a decision.", { vhost }, branches.prepared.size);
  for (const state of DEPTHS) {
    out.gauge("messages", "Messages in all queues and subscriptions.", { vhost, state }, totals[state]);
  }
  for (const counter of COUNTS) {
    const [name, help] = MEANINGS[counter];
    out.counter(`messages_${name}`, `${help}, over all queues and subscriptions.`, { vhost }, totals[counter]);
  }
}

async function addQueue(out: Exposition, { context }: VirtualHost, queue: Queue, { slices }: Call): Promise<void> {
  const labels = { vhost: context.vhost, queue: queue.destination.name };
  const ageMs = (await oldestAge(queue, slices, context.scheduler.now())) ?? 0;
  const figures = figuresOf(queue);
  for (const state of DEPTHS)
    out.gauge("queue_messages", "Messages in the queue.", { ...labels, state }, figures[state]);
  out.gauge("queue_bytes", "The size of its messages.", labels, figures.bytes);
  out.gauge("queue_consumers", "Its consumers and browsers.", labels, figures.consumers);
  out.gauge("queue_paused", "1 while it is paused.", labels, Number(queue.isPaused));
  out.gauge("queue_oldest_message_age_seconds", "Of those ready or unacknowledged; 0 if none.", labels, ageMs / 1000);
  for (const counter of COUNTS) {
    const [name, help] = MEANINGS[counter];
    out.counter(`queue_${name}`, `${help}.`, labels, queue.counters[counter]);
  }
}
