import { Scheduler } from "../../src/core/scheduler.ts";
import { throttledLogger } from "../../src/system/throttled-logger.ts";
import { OutputPool } from "../../src/transport/output-pool.ts";
import type { Protocol, ProtocolContext, Wire, WireHandler } from "../../src/transport/protocol.ts";
import { ProtocolService } from "../../src/transport/protocol-service.ts";
import { Transport } from "../../src/transport/transport.ts";
import { FakeClock } from "./fake-clock.ts";
import { RawClient } from "./raw-client.ts";
import { RecordingLogger } from "./recording-logger.ts";

/** The broker's side of a connection. It echoes, until a test gives it another `data`. */
class EchoHandler implements WireHandler {
  readonly wire: Wire;
  readonly context: ProtocolContext;
  readonly events: string[] = [];

  constructor(wire: Wire, context: ProtocolContext) {
    this.wire = wire;
    this.context = context;
  }

  data(chunk: Buffer): void {
    this.wire.output().bytes(chunk);
  }

  drained(): void {
    this.events.push("drained");
  }

  closed(): void {
    this.events.push("closed");
  }
}

/** The real transport on a free port and a fake clock, serving two protocols that open with ECHO and ECCE. */
export async function startEchoTransport(protocols?: string[]) {
  const clock = new FakeClock();
  const logger = new RecordingLogger();
  const scheduler = new Scheduler(clock, (error) => {
    throw error;
  });
  const handlers: (EchoHandler & { protocol: string })[] = [];
  const protocol = (name: string): Protocol => ({
    name,
    recognises(firstBytes) {
      const start = Buffer.from(firstBytes).toString("latin1", 0, name.length);
      return start === name || (name.startsWith(start) && undefined);
    },
    accept(wire, context) {
      const handler = Object.assign(new EchoHandler(wire, context), { protocol: name });
      handlers.push(handler);
      return handler;
    },
  });

  const context = {
    scheduler,
    logger: throttledLogger(logger, scheduler),
    logIn: async () => ({ openSession: async () => ({}) }),
  };
  const pool = new OutputPool();
  const services = ["ECHO", "ECCE"].map((name) => new ProtocolService(protocol(name), context as never, pool));
  const transport = new Transport(services, scheduler, context.logger);
  const { port } = await transport.listen({ host: "127.0.0.1", port: 0 }, protocols);

  async function connect({ logIn = true, allowHalfOpen = false } = {}) {
    const client = await RawClient.connect(port, { allowHalfOpen });
    await client.ask("ECHO", "ECHO");
    const handler = handlers.at(-1) as EchoHandler;
    if (logIn) await handler.context.openSession({ protocol: "echo" }, { closed() {} });
    return { client, handler, wire: handler.wire };
  }

  return { transport, port, clock, logger, handlers, connect, [Symbol.asyncDispose]: () => transport.close() };
}
