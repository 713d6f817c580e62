import { assembleBroker, type Insides } from "../broker.ts";
import type { BrokerConfig } from "../config/public-types.ts";
import { BrokerError } from "../message/errors.ts";
import { CONNECT_IN_PROCESS, type InProcessListener, type InProcessStream } from "../message/in-process.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { type Duration, parseDuration } from "../message/units.ts";
import type { Broker } from "../running-broker.ts";
import { MemoryLog } from "../store/log/memory-log.ts";
import { untilIdle } from "./idle.ts";
import { SentLog, type SentMessage } from "./sent.ts";
import { TestClock } from "./test-clock.ts";

export type { SentMessage };

export interface IdleOptions {
  /** A queue, topic or pattern. The default is all of them, but for tuple spaces and unread dead letters. */
  readonly on?: string;
  /** In real time. It then rejects with what is left. The default is 5 s. */
  readonly timeout?: Duration;
  readonly signal?: AbortSignal;
}

/** A real broker with all its protocols, in memory and on a free port. */
export interface TestBroker extends Omit<Broker, "closed"> {
  readonly port: number;
  readonly url: string;
  /** The broker's time, which starts at the real one and moves only when it is advanced. */
  readonly clock: {
    now(): number;
    /** Resolves once the broker has acted on all that falls due. */
    advance(duration: Duration): Promise<void>;
  };
  /** Resolves once nothing waits for a consumer, and nothing is unacknowledged. Scheduled messages do not count. */
  idle(options?: IdleOptions): Promise<void>;
  /** What clients have sent, oldest first: to a destination or pattern, or anywhere. */
  sent(to?: string): SentMessage[];

  /** Cuts every connection with no word, as a network fault would. */
  dropConnections(): void;
  /** Raises the disk alarm, so that sends wait. */
  fillDisk(): Promise<void>;
  freeDisk(): Promise<void>;
  /** As a power cut and a new start on the same port: only what was durable is still there. */
  crash(): Promise<void>;
  /** Stops in good order, and starts again on the same port. */
  restart(): Promise<void>;
}

export async function startTestBroker(config: BrokerConfig = {}): Promise<TestBroker> {
  if (config.data !== undefined)
    throw new BrokerError("INVALID_CONFIG", "A test broker is in memory, and takes no data.");
  const clock = new TestClock();
  const sent = new SentLog();
  let log = new MemoryLog();
  let insides: Insides;
  let written = config;
  let listen = config.listen ?? [{ port: 0 }];

  const whole = (given: BrokerConfig): BrokerConfig => ({
    ...given,
    store: "memory",
    listen,
    plugins: [...(given.plugins ?? []), sent],
  });
  const start = () =>
    assembleBroker(whole(written), { clock, isClockAdvanced: true, log, onStarted: (given) => (insides = given) });
  let running = await start();
  let starting: Promise<unknown> | undefined;
  let isClosed = false;

  async function startAgain(nextLog: () => MemoryLog): Promise<void> {
    if (isClosed) throw new BrokerError("CLOSED", "The test broker has been closed.");
    const survivor = nextLog();
    listen = listen.map((listener, index) => ({ ...listener, port: running.addresses[index]?.port ?? 0 }));
    await running.close();
    log = survivor;
    running = await start();
  }
  /** At once, unless it has to wait for the one before. */
  function replace(nextLog: () => MemoryLog): Promise<void> {
    const turn = starting?.then(() => startAgain(nextLog)) ?? startAgain(nextLog);
    const started = turn.finally(() => {
      if (starting === started) starting = undefined;
    });
    starting = started;
    return started;
  }
  async function setFreeSpace(bytes: number): Promise<void> {
    log.freeSpaceBytes = bytes;
    await insides.journal.measureDisk();
  }
  async function close(): Promise<void> {
    while (starting !== undefined) await starting.catch(() => {});
    isClosed = true;
    await running.close();
  }

  return {
    name: running.name,
    addresses: running.addresses,
    port: running.port as number,
    url: running.url as string,
    clock: {
      now: () => clock.now(),
      async advance(duration) {
        await clock.advance(parseDuration(duration));
        await insides.core.settled();
      },
    },
    idle: async ({ on, timeout = "5s", signal } = {}) =>
      untilIdle(
        () => insides.core,
        on === undefined ? undefined : parseDestination(on),
        parseDuration(timeout),
        signal,
      ),
    sent: (to) => sent.to(to),
    dropConnections: () => insides.transport.dropAll(),
    fillDisk: () => setFreeSpace(0),
    freeDisk: () => setFreeSpace(Number.POSITIVE_INFINITY),
    crash: () =>
      replace(() => {
        insides.transport.dropAll();
        return log.crash();
      }),
    restart: () => replace(() => log),
    async reconfigure(next) {
      const plan = await running.reconfigure(whole(next));
      written = next;
      return plan;
    },
    close,
    [Symbol.asyncDispose]: close,
    [CONNECT_IN_PROCESS]: (listener) =>
      starting === undefined ? running[CONNECT_IN_PROCESS](listener) : connectAfter(starting, () => running, listener),
  };
}

/** A client in this process gives up on a broker that has stopped, so one that is starting again makes it wait. */
function connectAfter(starting: Promise<unknown>, running: () => Broker, listener: InProcessListener): InProcessStream {
  const stream = starting.then(() => running()[CONNECT_IN_PROCESS](listener)).catch(() => listener.closed());
  return {
    write: (bytes) => {
      const copy = bytes.slice();
      void stream.then((opened) => opened?.write(copy));
    },
    close: () => void stream.then((opened) => opened?.close()),
  };
}
