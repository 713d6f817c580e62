import { BrokerError } from "../../message/errors.ts";
import { type KeyPair, readCertificates, readKeyPair } from "../../system/pem-files.ts";
import type { BrokerFlags } from "./flags.ts";

type TlsFiles = Partial<KeyPair> & { readonly ca?: string };

/** Reads the files that the flags name. `undefined` if they name none. */
export async function readTlsFiles({ tlsCa, tlsCert, tlsKey }: BrokerFlags): Promise<TlsFiles | undefined> {
  if (!tlsCa && !tlsCert && !tlsKey) return undefined;
  const ca = tlsCa ? await readCertificates({ path: tlsCa, namedBy: "--tls-ca" }) : undefined;
  if (!tlsCert && tlsKey) throw new BrokerError("INVALID_ARGUMENT", "--tls-key needs --tls-cert.");
  if (!tlsCert) return { ca };
  const certFile = { path: tlsCert, namedBy: "--tls-cert" };
  const keyFile = tlsKey ? { path: tlsKey, namedBy: "--tls-key" } : certFile;
  // It has no flag, because other users of the machine can see a command's arguments.
  return { ca, ...(await readKeyPair(certFile, keyFile, process.env.POSTHORN_TLS_PASSPHRASE)) };
}
