import { randomInt } from "node:crypto";
import { hostname } from "node:os";
import { AdminDesk } from "./admin/desk.ts";
import { Jobs } from "./admin/jobs.ts";
import { Leases } from "./admin/leases.ts";
import { answerQuestion } from "./admin/trace-abroad.ts";
import { Bridges } from "./bridges/bridges.ts";
import { checkAtStart } from "./config/check-at-start.ts";
import { DEFAULT_GROUP } from "./config/defaults.ts";
import { onHostsOf, resolveListeners } from "./config/listeners.ts";
import { effectsOnMessages, hostsOf, prepareDestinations } from "./config/live/destinations.ts";
import { LiveConfig, type Origin, type Prepare } from "./config/live/live-config.ts";
import type { Plan } from "./config/live/plan.ts";
import type { BrokerConfig, Settings } from "./config/schema.ts";
import type { Clock } from "./core/clock.ts";
import { Core } from "./core/core.ts";
import type { Logger } from "./core/logger.ts";
import { Scheduler } from "./core/scheduler.ts";
import { TraceRing } from "./core/trace/ring.ts";
import { HttpService } from "./http/service.ts";
import { BrokerError, isLeaseLost, shuttingDown } from "./message/errors.ts";
import { CONNECT_IN_PROCESS } from "./message/in-process.ts";
import { Network } from "./network/network.ts";
import { amqp10, amqp10Format } from "./protocols/amqp10/index.ts";
import { amqp091, amqp091Format } from "./protocols/amqp091/index.ts";
import { createMqtt, mqttFormat } from "./protocols/mqtt/index.ts";
import { createOpenWire, openWireFormat } from "./protocols/openwire/index.ts";
import { stomp, stompFormat } from "./protocols/stomp/index.ts";
import { Routes } from "./routes/routes.ts";
import type { Broker, StartOptions } from "./running-broker.ts";
import { loadRules, type Rules } from "./security/rules.ts";
import { Security } from "./security/security.ts";
import { brokerIdOf, historyIdOf } from "./store/broker-id.ts";
import { Group } from "./store/group.ts";
import type { Journal } from "./store/journal.ts";
import type { Log } from "./store/log/log.ts";
import { openStore } from "./store/open-store.ts";
import { consoleLogger } from "./system/console-logger.ts";
import { describeError } from "./system/describe-error.ts";
import { Lifetime } from "./system/lifetime.ts";
import { Schemas } from "./system/schemas.ts";
import { SystemClock } from "./system/system-clock.ts";
import { throttledLogger } from "./system/throttled-logger.ts";
import { VERSION } from "./system/version.ts";
import { WorkerXPath } from "./system/xpath.ts";
import { advertisedUrl } from "./transport/addresses.ts";
import type { Diallers } from "./transport/dialler.ts";
import { HeldService } from "./transport/held-service.ts";
import { listenEarly } from "./transport/listeners.ts";
import { OutputPool } from "./transport/output-pool.ts";
import { urlOf } from "./transport/peer.ts";
import type { Protocol } from "./transport/protocol.ts";
import { type BrokerContext, ProtocolService } from "./transport/protocol-service.ts";
import { Transport } from "./transport/transport.ts";

// AMQP 0-9-1 comes first, since AMQP 1.0 answers every other version.
const createProtocols = (): Protocol[] => [amqp091, amqp10, stomp, createMqtt(), createOpenWire()];
const DIALLERS: Diallers = {
  amqp: () => import("./protocols/amqp10/dialling/dial.ts"),
  amqp091: () => import("./protocols/amqp091/dialling/dial.ts"),
  mqtt: () => import("./protocols/mqtt/dialling/dial.ts"),
  stomp: () => import("./protocols/stomp/dialling/dial.ts"),
};
export const FORMATS = [amqp10Format, stompFormat, mqttFormat, amqp091Format, openWireFormat];
/** How a message that came in no protocol's form is stored. */
export const COMMON_FORMAT = amqp10Format;

export interface AssembledBroker extends Broker {
  /** Reads the file of its `origin` again. */
  reload(): Promise<Plan>;
}

export interface Insides {
  readonly core: Core;
  readonly journal: Journal;
  readonly transport: Transport;
}

/** What tests and the command line put in place of the usual. It is not public. */
export interface Surroundings extends StartOptions {
  /** It has lost its lease, and so waits for a database that is down. */
  readonly isRejoining?: boolean;
  readonly clock?: Clock;
  /** Only the test moves that clock, so heartbeats keep to the real one. */
  readonly isClockAdvanced?: boolean;
  onStarted?(insides: Insides): void;
  readonly logger?: Logger;
  /** Takes the place of `data` and `store`. */
  readonly log?: Log;
  /** Ports in `listen` that are done without, with a warning, if they cannot be had. */
  readonly optionalPorts?: readonly number[];
  readonly origin?: Origin;
}

export async function assembleBroker(config: BrokerConfig, surroundings: Surroundings): Promise<AssembledBroker> {
  const checked = await checkAtStart(config);
  const settings = { ...checked, name: nameOf(checked), listen: await resolveListeners(checked.listen) };
  const rules = await loadRules(settings);

  const lifetime = new Lifetime();
  return lifetime.setUp(() => startParts(checked, settings, rules, surroundings, lifetime));
}

async function startParts(
  checked: Settings,
  settings: Settings & { name: string },
  rules: Rules,
  surroundings: Surroundings,
  lifetime: Lifetime,
): Promise<AssembledBroker> {
  const {
    clock = new SystemClock(),
    logger = consoleLogger({ ...settings.log, quiet: true }),
    optionalPorts = [],
    isRejoining,
    signal,
  } = surroundings;
  const { memory: memoryLimitBytes, messageSize: maxMessageBytes } = settings.limits;

  const onFault = (error: unknown): void =>
    clientLogger.error("A task failed because of a fault in the broker", { error: describeError(error) });
  const scheduler: Scheduler = new Scheduler(clock, onFault);
  const realTime = surroundings.isClockAdvanced ? new Scheduler(new SystemClock(), onFault) : scheduler;
  lifetime.atEnd(() => realTime.stop());
  const clientLogger = throttledLogger(logger, scheduler);
  lifetime.atEnd(() => scheduler.stop());

  const group = new Group(settings, logger);
  lifetime.atEnd(() => group.leave());
  const protocols = createProtocols();
  // Nothing reaches the core through this until the services are released, after recovery.
  const { transport, wireServices, http } = createTransport(protocols, settings.allowedOrigins, {
    scheduler,
    realTime,
    logger: clientLogger,
    brokerName: settings.name,
    version: VERSION,
    maxMessageBytes,
    groupUrls: () => group.addresses,
    networkUrls: (vhost) => network.addresses(vhost).filter((url) => url !== group.url),
    hasVirtualHost: (name) => core.hasVirtualHost(name),
    takesCertificateLogins: () => security.rules.order.includes("certificate"),
    logIn: (login, peer, hasLeft) => security.logIn(login, peer, hasLeft),
  });
  // For a recovery that fails.
  lifetime.atEnd(() => transport.close());
  const listening = await listenEarly(transport, settings.listen);
  const joinGroup = () => group.join(advertisedUrl(settings.advertise, listening.openNow()));

  const onFailure = (error: Error): void => {
    if (!isLeaseLost(error)) logger.error("The broker is stopping because its store failed", { error: error.message });
    lifetime.fail(
      error instanceof BrokerError ? error : new BrokerError("STORE_FAILED", error.message, { cause: error }),
    );
  };
  let tellOfAlarm: Core["alarmChanged"] | undefined;
  const onStandby = (holder: string): void => {
    for (const service of wireServices) service.turnAway();
    http.standBy();
    void joinGroup();
    logger.info("The broker is a standby", { active: holder });
  };
  const journalOptions = {
    log: surroundings.log,
    formats: FORMATS,
    scheduler,
    logger,
    memoryLimitBytes,
    minFreeDiskBytes: settings.limits.minFreeDisk,
    compressLargeBodies: settings.compressLargeBodies,
    onAlarm: (...alarm: Parameters<Core["alarmChanged"]>) => tellOfAlarm?.(...alarm),
    onFailure,
  };
  const journal = await openStore(settings, journalOptions, { onStandby, isRejoining, signal });
  lifetime.atEnd(() => journal.close());

  const xpath = new WorkerXPath(clientLogger);
  lifetime.atEnd(() => xpath.close());
  const schemas = new Schemas();
  lifetime.atEnd(() => schemas.close());
  (await schemas.prepare(settings))();

  const vhosts = hostsOf(settings);
  const core: Core = new Core({
    store: journal,
    scheduler,
    logger,
    xpath,
    schemas,
    keepsHistory: true,
    temporaryPrefix: String(randomInt(1e11, 1e12)),
    commonFormat: COMMON_FORMAT,
    traceRing: settings.trace.enabled ? new TraceRing(scheduler, settings.trace.events) : undefined,
    settings: { memoryLimitBytes, maxMessageBytes, xaTimeoutMs: settings.limits.xaTimeout, vhosts },
  });
  tellOfAlarm = (alarm, change) => core.alarmChanged(alarm, change);
  // In reverse: the core ends the sessions first, so that each client is told why before it is hung up on.
  lifetime.atEnd(() => transport.close());
  lifetime.atEnd(() => core.stop());
  const brokerId = () => brokerIdOf(journal);
  const networkParts = { core, group, scheduler, realTime, logger: clientLogger, brokerId, answer: answerQuestion };
  const network: Network = new Network({ ...networkParts, formats: FORMATS, commonFormat: COMMON_FORMAT });
  lifetime.atEnd(() => network.stop());
  (await network.prepare(settings.network))();
  const securityParts = { core, store: journal, scheduler, logger: clientLogger, auditLogger: logger };
  const security: Security = await Security.start(securityParts, rules);
  lifetime.atEnd(() => security.audit.close());
  const openSessionFor = security.openSessionFor.bind(security);
  const historyId = () => historyIdOf(journal);
  const started = { scheduler, logger: clientLogger, inboxes: core.inboxes, historyId, openSessionFor };
  for (const protocol of protocols) {
    lifetime.atEnd(() => protocol.stop?.());
    protocol.start?.(started);
    core.onHostAdded(({ context, inboxes }) => protocol.addHost?.(started, context.vhost, inboxes));
  }

  const openSession = core.openSession.bind(core);
  const now = () => scheduler.now();
  const bridges = new Bridges({ scheduler: realTime, logger: clientLogger, now, brokerId, openSession }, DIALLERS);
  // A store that has failed confirms nothing more, and the core must not go on serving while a bridge waits for it.
  lifetime.atEnd(() => (lifetime.hasFailed ? void bridges.stop() : bridges.stop()));
  const startBridges = await bridges.prepare(settings);
  const routes = new Routes({ core, scheduler, logger: clientLogger, xpath, schemas, brokerId, format: COMMON_FORMAT });
  lifetime.atEnd(() => routes.stop());
  const startRoutes = await routes.prepare(settings);

  // Each part that takes new settings while it runs. What they may be given is in config/live/applicable.ts.
  const steps: Prepare[] = [
    (next) => prepareDestinations(core, next),
    (next) => schemas.prepare(next),
    (next) => bridges.prepare(next),
    (next) => routes.prepare(next),
    (next) => transport.prepare(next.listen),
    async (next) => security.prepare(await loadRules(next)),
    (next) => network.prepare(next.network),
  ];
  const stopping = new AbortController();
  lifetime.atEnd(() => stopping.abort(shuttingDown()));
  const config = new LiveConfig(checked, {
    steps,
    origin: surroundings.origin,
    stopping: stopping.signal,
    asStarted: (next) => ({ ...next, name: settings.name, listen: onHostsOf(settings.listen, next.listen) }),
    foresee: async (next) => ({
      messages: await effectsOnMessages(core, next, stopping.signal),
      connections: security.endedBy(await loadRules(next)),
    }),
    settled: () => routes.started.then(() => core.settled()),
  });

  const jobs = new Jobs({ store: journal, scheduler, logger: clientLogger });
  lifetime.atEnd(() => jobs.stop());
  const leases = new Leases(scheduler);
  const managed = {
    core,
    security,
    config,
    bridges,
    routes,
    jobs,
    leases,
    group,
    network,
    format: COMMON_FORMAT,
    backup: () => backupOf(journal),
  };
  const desk = new AdminDesk(managed);
  core.takeAdminRequest = (session, request) => desk.take(session, request);

  const addresses = await listening.finish(optionalPorts, logger);
  await joinGroup();
  startBridges();
  startRoutes();
  await routes.started;
  network.start();
  for (const service of wireServices) service.release();
  http.recovered(managed);
  surroundings.onStarted?.({ core, journal, transport });

  const [first] = addresses;
  return {
    name: settings.name,
    addresses,
    port: first?.port,
    url: first && urlOf(first),
    closed: lifetime.ended,
    reconfigure: (next) => security.audit.ofOwner("config.apply", "embedded", config.apply(next, "owner")),
    reload: () => security.audit.ofOwner("config.reload", "signal", config.reload()),
    close: () => lifetime.end(),
    [Symbol.asyncDispose]: () => lifetime.end(),
    [CONNECT_IN_PROCESS]: (listener) => transport.connectInProcess(listener),
  };
}

async function* backupOf(journal: Journal): AsyncGenerator<Uint8Array> {
  const tool = await import("./store/tools/backup/backup.ts");
  yield* tool.backupOf(() => journal.snapshot(), FORMATS);
}

/** In PostgreSQL the name says whose messages are whose, so it must not change with the machine. */
function nameOf({ name, store = "memory" }: Settings): string {
  return name ?? (store === "memory" ? hostname() : DEFAULT_GROUP);
}

function createTransport(protocols: readonly Protocol[], allowedOrigins: readonly string[], context: BrokerContext) {
  const pool = new OutputPool();
  const wireServices = protocols.map((protocol) => new HeldService(new ProtocolService(protocol, context, pool)));
  const http = new HttpService(context, allowedOrigins);
  return { transport: new Transport([...wireServices, http], context.scheduler, context.logger), wireServices, http };
}
