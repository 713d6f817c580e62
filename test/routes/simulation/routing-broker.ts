import { COMMON_FORMAT } from "../../../src/broker.ts";
import { hostsOf } from "../../../src/config/live/destinations.ts";
import { routesIn } from "../../../src/config/routes/check-routes.ts";
import { Core } from "../../../src/core/core.ts";
import { Scheduler } from "../../../src/core/scheduler.ts";
import { Violation } from "../../../src/drill/ledger/change.ts";
import { parseDestination } from "../../../src/message/parse-destination.ts";
import { Composer, contentFrom } from "../../../src/routes/content.ts";
import { Mounts } from "../../../src/routes/mounts.ts";
import { Route } from "../../../src/routes/route.ts";
import { brokerIdOf } from "../../../src/store/broker-id.ts";
import { Journal } from "../../../src/store/journal.ts";
import { FileLog } from "../../../src/store/log/file-log.ts";
import { OUTPUTS } from "./workload.ts";

const MEMORY_LIMIT_BYTES = 64 * 1024;

/** One life of a broker with routes, on the drill's loop and disk, and of a client that sends and receives. */
export class RoutingBroker {
  isServing = false;
  hasRecovered = false;
  /** Why the store gave up, if it did. */
  failure = undefined;
  readonly #world;
  readonly #sent = [];
  readonly #received = [];
  readonly #routes = new Map();
  #context;
  #producer;

  constructor(world, disk) {
    this.#world = world;
    this.#start(disk).catch(this.#failed);
  }

  /** The name of a queue that is not empty. */
  get leftover() {
    return [...this.#context.core.virtualHost().queues.all()].find(({ table }) => table.size > 0)?.destination.key;
  }

  /** The sender repeats it after each crash until it is confirmed, so it is in the queue once. */
  send(input): void {
    const { queue, name, body, properties } = input;
    const composer = new Composer(COMMON_FORMAT, () => this.#world.loop.now());
    const message = composer.create(parseDestination(queue), { content: contentFrom(body), properties });
    message.dedupId = name;
    this.#world.unconfirmed.add(input);
    this.#sent.push(input);
    this.#producer.send(message);
  }

  acknowledge(count: number): void {
    for (const delivery of this.#received.splice(0, count)) delivery.ack();
  }

  /** As a reload does, whatever the route is in the middle of. */
  async restartRoute(configured): Promise<void> {
    const route = await Route.prepare(configured, this.#context);
    void this.#routes.get(configured.name)?.stop();
    this.#routes.set(configured.name, route);
    await route.start();
  }

  async #start(disk): Promise<void> {
    const { loop, sizes, workload, unconfirmed, fail } = this.#world;
    const error = (text) => /damaged|delivery failed/i.test(text) && fail(new Violation(text));
    const logger = { info() {}, warn() {}, error };
    const scheduler = new Scheduler(loop, fail);
    const store = await Journal.open({
      log: new FileLog({ disk, logger, scheduler }),
      formats: [COMMON_FORMAT],
      memoryLimitBytes: MEMORY_LIMIT_BYTES,
      minFreeDiskBytes: 0,
      onFailure: this.#failed,
      ...{ scheduler, logger, sizes },
    });
    this.hasRecovered = true;
    const vhosts = hostsOf(workload.settings);
    const settings = { memoryLimitBytes: MEMORY_LIMIT_BYTES, maxMessageBytes: 2 ** 16, vhosts };
    const core = new Core({ store, scheduler, logger, settings });
    const brokerId = () => brokerIdOf(store);
    this.#context = { core, scheduler, logger, brokerId, format: COMMON_FORMAT, mounts: new Mounts() };
    for (const configured of routesIn(workload.settings)) await this.restartRoute(configured);

    const session = await core.openSession({ protocol: "drill" }, { closed() {} });
    for (const queue of OUTPUTS) {
      const listener = { deliver: (message, delivery) => this.#receive(queue, message, delivery), closed: fail };
      session.createConsumer({ sources: [parseDestination(queue)], exclusive: true }, listener);
    }
    this.#producer = session.createProducer({
      confirmed: (count) => this.#sent.slice(0, count).map((input) => unconfirmed.delete(input)),
      refused: (_number, refusal) => this.#failed(refusal),
      unblocked() {},
    });
    for (const input of [...unconfirmed]) this.send(input);
    this.isServing = true;
  }

  #receive(queue, { id, body }, delivery): void {
    try {
      this.#world.workload.cameOut(queue, id, JSON.parse(body.text));
      this.#received.push(delivery);
    } catch (error) {
      this.#world.fail(error);
    }
  }

  // As in the drill it is left running, to show that nothing more comes out.
  readonly #failed = (error): void => {
    if (error.code === "STORE_FAILED") this.failure = error;
    else this.#world.fail(error);
  };
}
