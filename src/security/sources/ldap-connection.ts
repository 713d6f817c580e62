import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type SecureContext } from "node:tls";
import { Client } from "ldapts";
import type { LdapSettings } from "../../config/login-schema.ts";

/** Runs the work on a connection of its own, since a bind changes whose connection it is, and under one deadline. */
export async function withDirectory<Result>(
  { url, startTls, timeout }: LdapSettings,
  secureContext: SecureContext,
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const host = new URL(url).hostname.replace(/^\[(.*)\]$/, "$1");
  const tls = { host, servername: isIP(host) ? undefined : host, secureContext };
  let socket: Socket | undefined;
  // ldapts would connect again by itself, and then send the password without StartTLS.
  const onlyOnce = <Opened extends Socket>(open: () => Opened): Opened => {
    if (socket !== undefined) throw new Error("The directory hung up.");
    const opened = open();
    socket = opened.setNoDelay();
    return opened;
  };
  const dial = {
    createConnection: ((port: number) => onlyOnce(() => connect({ host, port }))) as typeof connect,
    createSecureConnection: ((port: number) => onlyOnce(() => connectTls({ ...tls, port }))) as typeof connectTls,
  };
  const client = new Client(startTls ? { url, createConnection: dial.createConnection } : { url, ...dial });

  let deadline: NodeJS.Timeout | undefined;
  const tooLate = new Promise<never>((_, reject) => {
    deadline = setTimeout(() => reject(new Error(`${url} did not answer within ${timeout} ms.`)), timeout);
  });
  const converse = async (): Promise<Result> => {
    if (startTls) await client.startTLS({ ...tls });
    return work(client);
  };
  try {
    return await Promise.race([converse(), tooLate]);
  } finally {
    clearTimeout(deadline);
    client.unbind().catch(() => {});
    // After the goodbye has been written, whatever state the library is in.
    setImmediate(() => socket?.destroy());
  }
}
