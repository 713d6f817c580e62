import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { addRole, Exposition, METRICS_TYPE } from "../admin/words/exposition.ts";
import { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import type { Peer } from "../transport/peer.ts";
import type { BrokerContext } from "../transport/protocol-service.ts";
import type { Entrance } from "../transport/recognise.ts";
import { answer, answerJson, answerProblem } from "./answers.ts";
import type { Api } from "./api.ts";
import type { ConsoleFiles } from "./console-files.ts";
import { serveMount } from "./mounted.ts";
import { checkOrigin } from "./origin.ts";
import type { Availability } from "./service.ts";
import { openWebSocket, Request } from "./websockets.ts";

const LIMITS = {
  /** Room for the longest name, escaped. */
  maxHeaderSize: 64 * 1024,
  headersTimeout: 30_000,
  requestTimeout: 300_000,
  /** Longer than the minute for which proxies keep a connection. */
  keepAliveTimeout: 72_000,
  connectionsCheckingInterval: 5000,
};
/** For a client that does not read its answer. */
const STALLED_ANSWER_MS = 60_000;

interface Arrival {
  readonly peer: Peer;
  readonly entrance: Entrance;
}

/** Node's HTTP server, fed the listeners' connections. It answers health checks itself, and loads the rest on first use. */
export class HttpServer {
  readonly #context: BrokerContext;
  readonly #availability: Availability;
  readonly #server: Server;
  readonly #arrivals = new WeakMap<Duplex, Arrival>();
  #loading: Promise<Api> | undefined;
  #api: Api | undefined;
  #console: Promise<ConsoleFiles> | undefined;

  constructor(context: BrokerContext, availability: Availability, allowedOrigins: readonly string[]) {
    this.#context = context;
    this.#availability = availability;
    this.#server = createServer({ ...LIMITS, IncomingMessage: Request }, (request, response) => {
      response.setTimeout(STALLED_ANSWER_MS, () => response.writableEnded && response.destroy());
      this.#route(request, response).catch((error) => this.#fail(response, error));
    });
    this.#server.on("upgrade", (request, socket, head) => {
      void openWebSocket({ request, socket, head, ...this.#arrivalOf(socket) }, allowedOrigins, context.logger);
    });
    // Node enforces its time-outs from this event on, and this server never listens by itself.
    this.#server.emit("listening");
  }

  take(stream: Duplex, peer: Peer, entrance: Entrance): void {
    this.#arrivals.set(stream, { peer, entrance });
    this.#server.emit("connection", stream);
    stream.resume();
  }

  /** Closes idle connections, and the others once they have been told. */
  close(): void {
    this.#api?.stop(shuttingDown());
    this.#server.close();
  }

  #arrivalOf(stream: Duplex): Arrival {
    return this.#arrivals.get(stream) as Arrival;
  }

  async #route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!this.#arrivalOf(request.socket).entrance.protocols.includes("http")) return this.#dropRequest(request);
    checkOrigin(request);
    const [asked = ""] = request.url?.split("?", 1) ?? [];
    const path = request.method === "GET" || request.method === "HEAD" ? asked : undefined;
    if (path === "/health/live") return answerJson(response, { status: "live" });
    if (path === "/" || path?.startsWith("/assets/")) {
      this.#console ??= import("./console-files.ts").then(({ ConsoleFiles }) => new ConsoleFiles());
      return (await this.#console).serve(path, request, response);
    }

    const { managed, isStandby, isStopping } = this.#availability;
    if (isStopping) throw shuttingDown();
    if (managed === undefined) {
      // No login can be checked yet, and this tells no more than /health/ready does.
      if (isStandby && path === "/metrics") {
        return answer(response, 200, METRICS_TYPE, addRole(new Exposition(), "standby").toString());
      }
      const state = isStandby ? "a standby. Ask the active one" : "still recovering its messages";
      throw new BrokerError("NOT_READY", `The broker is ${state}.`);
    }
    if (path === "/health/ready") return answerJson(response, { status: "ready" });

    const mount = managed.routes.mounted(asked);
    if (mount) return serveMount(mount, response, this.#arrivalOf(request.socket).peer, managed.security);

    this.#loading ??= import("./api.ts").then(({ Api }) => Api.create(this.#context, managed));
    this.#api = await this.#loading;
    if (this.#availability.isStopping) throw shuttingDown();
    this.#api.route(request, response, this.#arrivalOf(request.socket).peer);
  }

  /** On a listener that lets HTTP in only for WebSocket. */
  #dropRequest({ socket }: IncomingMessage): void {
    const { peer, entrance } = this.#arrivalOf(socket);
    this.#context.logger.warn("A client was dropped because it speaks none of the listener's protocols", {
      client: peer.address,
      speaks: "http",
      protocols: entrance.protocols.join(", "),
    });
    socket.destroy();
  }

  #fail(response: ServerResponse, error: unknown): void {
    if (error instanceof BrokerError) {
      answerProblem(response, error);
      return;
    }
    this.#context.logger.error("A request failed because of a fault in the broker", { error: describeError(error) });
    response.destroy();
  }
}

function shuttingDown(): BrokerError {
  return new BrokerError(
    "SHUTTING_DOWN",
    "The broker is shutting down. A change that was under way may have been made.",
  );
}
