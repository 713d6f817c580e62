// For the client in Node, and for a broker that looks for others.
import type { SrvRecord } from "node:dns";
import type { Resolver } from "node:dns/promises";
import { onAbort } from "../promises.ts";

const NO_SUCH_RECORD = ["ENOTFOUND", "ENODATA"];
const PATIENCE = { timeout: 1000, tries: 2 };

/** A name with no records has an empty answer; only a lookup that gets no answer rejects. */
export class Dns {
  /** If so, the machine's own lookup may not know the names that they give. */
  readonly hasOwnServers: boolean;
  readonly #servers: readonly string[];
  readonly #signal: AbortSignal | undefined;

  constructor(servers: readonly string[] = [], signal?: AbortSignal) {
    this.hasOwnServers = servers.length > 0;
    this.#servers = servers;
    this.#signal = signal;
  }

  /** Those of `_amqp._tcp.NAME` or `_amqps._tcp.NAME`, or of the name itself if it starts with an underscore. */
  async services(name: string, secure: boolean): Promise<SrvRecord[]> {
    const owner = name.startsWith("_") ? name : `_${secure ? "amqps" : "amqp"}._tcp.${name}`;
    const answer = await this.#ask((resolver) => resolver.resolveSrv(owner));
    // A target of "." says that there is no such service (RFC 2782).
    const records = answer.filter((record) => /^\w[\w.-]*$/.test(record.name) && record.port > 0);
    if (!secure) return records;

    // A certificate is checked against the target, so a forged record could name a host that its forger has one for.
    const domain = name.replace(/^(_[^.]*\.)+|\.$/g, "").toLowerCase();
    const stranger = records.find((record) => !`.${record.name.toLowerCase()}`.endsWith(`.${domain}`));
    if (stranger === undefined) return records;
    throw new Error(`an SRV record names ${stranger.name}, and for TLS each must name a host within ${domain}`);
  }

  /** IPv4 first. */
  async addresses(host: string): Promise<string[]> {
    const [{ isIP }, { lookup }] = await Promise.all([import("node:net"), import("node:dns/promises")]);
    if (isIP(host)) return [host];
    if (!this.hasOwnServers) {
      const found = await orNone(lookup(host, { all: true, verbatim: false }));
      return found.map(({ address }) => address);
    }
    const families = [
      this.#ask((resolver) => resolver.resolve4(host)),
      this.#ask((resolver) => resolver.resolve6(host)),
    ];
    return (await Promise.all(families)).flat();
  }

  async #ask<Answer>(question: (resolver: Resolver) => Promise<Answer[]>): Promise<Answer[]> {
    const { Resolver } = await import("node:dns/promises");
    this.#signal?.throwIfAborted();
    const resolver = new Resolver(PATIENCE);
    if (this.hasOwnServers) resolver.setServers(this.#servers);
    const stopListening = onAbort(this.#signal, () => resolver.cancel());
    return orNone(question(resolver)).finally(stopListening);
  }
}

function orNone<Answer>(answers: Promise<Answer[]>): Promise<Answer[]> {
  return answers.catch((error) => {
    if (NO_SUCH_RECORD.includes(error.code)) return [];
    throw error;
  });
}

/** Node's own check lets a port of 0 through, and then ends the process. */
export function isDnsServer(written: string, isIP: (host: string) => number): boolean {
  const [, host = written, port = "53"] = /^\[(.*)\]:(\d+)$/.exec(written) ?? /^([^:]*):(\d+)$/.exec(written) ?? [];
  return isIP(host) !== 0 && Number(port) > 0 && Number(port) <= 65_535;
}
