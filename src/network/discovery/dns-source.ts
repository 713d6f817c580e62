import type { Dns } from "../../client/transport/dns.ts";
import { placeIn } from "../../transport/addresses.ts";
import { type ListenAddress, urlOf } from "../../transport/peer.ts";
import type { Found, Source } from "./source.ts";

/** A broker for each SRV record of a name, or for each of its addresses. */
export class DnsSource implements Source {
  readonly description: string;
  readonly #dns: Dns;
  readonly #place: ListenAddress;
  readonly #isSrv: boolean;

  constructor(url: string, dns: Dns) {
    const { href, protocol } = new URL(url);
    this.description = url;
    this.#dns = dns;
    this.#isSrv = protocol.endsWith("+srv:");
    this.#place = placeIn(href.replace("+srv:", ":"));
  }

  async look(): Promise<Found[]> {
    const place = this.#place;
    if (!this.#isSrv) return (await this.#urlsByAddress(place)).map((url) => ({ urls: [url] }));
    const records = await this.#dns.services(place.host, place.secure ?? false);
    return Promise.all(records.map(({ name, port }) => this.#target({ ...place, host: name, port })));
  }

  /** Its name is kept where the dialler can look it up, or needs it to check a certificate. */
  async #target(place: ListenAddress): Promise<Found> {
    return { urls: place.secure || !this.#dns.hasOwnServers ? [urlOf(place)] : await this.#urlsByAddress(place) };
  }

  async #urlsByAddress(place: ListenAddress): Promise<string[]> {
    return (await this.#dns.addresses(place.host)).sort().map((host) => urlOf({ ...place, host }));
  }
}
