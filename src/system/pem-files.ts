import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { BrokerError } from "../message/errors.ts";

const MAX_FILE_BYTES = 4 * 2 ** 20;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;

const READ_FAILURES = new Map([
  ["ENOENT", "there is no such file"],
  ["EACCES", "this user may not read it"],
]);

export interface PemFile {
  readonly path: string;
  /** What gave the path, as the start of a sentence: "The setting listen[0].tls.key". */
  readonly namedBy: string;
}

/** A certificate with those that follow it, and its key, decrypted. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export function unusable({ path, namedBy }: PemFile, cause: string): BrokerError {
  // A key that was pasted in place of its path must not be shown.
  if (path.includes("-----BEGIN")) return new BrokerError("INVALID_CONFIG", `${namedBy} takes a file's path, not PEM.`);
  return new BrokerError("INVALID_CONFIG", `${namedBy} names ${JSON.stringify(path)}, but ${cause}.`);
}

export async function readPem(file: PemFile): Promise<string> {
  const refuse = ({ code = "" }: NodeJS.ErrnoException): never => {
    throw unusable(file, READ_FAILURES.get(code) ?? `it cannot be read (${code})`);
  };
  const found = await stat(file.path).catch(refuse);
  if (!found.isFile() || found.size > MAX_FILE_BYTES) throw unusable(file, "that is not a file of at most 4 MiB");
  return new TextDecoder().decode(await readFile(file.path).catch(refuse));
}

/** Each is checked, because OpenSSL passes over a damaged one without a word. */
export async function readCertificates(file: PemFile): Promise<string> {
  const blocks = (await readPem(file)).match(CERTIFICATE);
  if (blocks === null) throw unusable(file, 'it holds no certificate in PEM form ("-----BEGIN CERTIFICATE-----")');
  const checked = blocks.map((block, index) => {
    try {
      return new X509Certificate(block).toString();
    } catch {
      throw unusable(file, `certificate number ${index + 1} in it is damaged`);
    }
  });
  return checked.join("");
}

export async function readKeyPair(certFile: PemFile, keyFile: PemFile, passphrase?: string): Promise<KeyPair> {
  const cert = await readCertificates(certFile);
  const key = await readPrivateKey(keyFile, passphrase);
  if (!new X509Certificate(cert).checkPrivateKey(key)) {
    throw unusable(keyFile, `that is not the key of the first certificate in ${JSON.stringify(certFile.path)}`);
  }
  return { cert, key: key.export({ type: "pkcs8", format: "pem" }).toString() };
}

/** The settings at `setting`, with each file's contents in place of its path. */
export async function readDialTls(
  {
    ca,
    cert,
    key,
    passphrase,
    serverName,
  }: Partial<Record<"ca" | "cert" | "key" | "passphrase" | "serverName", string>>,
  setting: string,
): Promise<Partial<KeyPair> & { readonly ca?: string; readonly servername?: string }> {
  const file = (path: string, name: string): PemFile => ({ path, namedBy: `The setting ${setting}.${name}` });
  return {
    ca: ca && (await readCertificates(file(ca, "ca"))),
    ...(cert && key && (await readKeyPair(file(cert, "cert"), file(key, "key"), passphrase))),
    servername: serverName,
  };
}

async function readPrivateKey(file: PemFile, passphrase: string | undefined): Promise<KeyObject> {
  const key = await readPem(file);
  try {
    return createPrivateKey({ key, passphrase });
  } catch {
    if (!key.includes("ENCRYPTED")) throw unusable(file, "it holds no private key in PEM form");
    throw unusable(file, `it is encrypted, and ${passphrase ? "the passphrase is wrong" : "no passphrase was given"}`);
  }
}
