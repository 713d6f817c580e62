import type { ConnectionOptions } from "node:tls";
import type { TlsServerSettings } from "../../config/routes/server-schema.ts";
import { readDialTls } from "../../system/pem-files.ts";

const PORTS: Readonly<Record<string, number>> = {
  "ftp:": 21,
  "ftps:": 990,
  "sftp:": 22,
  "smtp:": 587,
  "smtps:": 465,
  "imap:": 143,
  "imaps:": 993,
};

export interface ServerAddress {
  readonly host: string;
  readonly port: number;
}

export interface TlsServer extends ServerAddress {
  /** An upgrade is never optional: one that may fail protects nothing. */
  readonly security: "tls" | "upgrade" | "none";
  readonly tls: ConnectionOptions;
}

export function addressIn(url: string): ServerAddress {
  const { protocol, hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[|]$/g, ""), port: Number(port || PORTS[protocol]) };
}

export async function readTlsServer(settings: TlsServerSettings, setting: string): Promise<TlsServer> {
  const { url, password, tls, startTls = password !== undefined || tls !== undefined } = settings;
  const upgrade = startTls ? "upgrade" : "none";
  const read = await readDialTls(tls ?? {}, `${setting}.tls`);
  return {
    ...addressIn(url),
    security: new URL(url).protocol.endsWith("s:") ? "tls" : upgrade,
    // The libraries lay these over their own, which a key with no value would wipe out.
    tls: Object.fromEntries(Object.entries(read).filter(([, value]) => value !== undefined)),
  };
}

/** With the server's own words, which ImapFlow keeps apart. */
export function causeOf(error: unknown): string {
  const { message, code, responseText } = error as NodeJS.ErrnoException & { responseText?: string };
  return (responseText ?? (message || code) ?? String(error)).trim().replace(/\.$/, "");
}
