import "reflect-metadata";
import { KeyObject } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as x509 from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const LOOPBACK = [
  { type: "dns", value: "localhost" },
  { type: "ip", value: "127.0.0.1" },
];

async function make(subject, issuer, extensions, notAfter = new Date(Date.now() + DAY_MS)) {
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const made = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer?.subject ?? subject,
    notBefore: new Date(Date.now() - 2 * DAY_MS),
    notAfter,
    signingAlgorithm: ALGORITHM,
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    extensions,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" });
  return { subject, keys, cert: `${made.toString("pem")}\n`, key };
}

/** A certificate authority. All is in PEM. */
export async function makeAuthority(name = "Test CA", parent = undefined) {
  const own = await make(`CN=${name}`, parent?.own, [new x509.BasicConstraintsExtension(true, undefined, true)]);
  /** The subject is as in `CN=alice`, or a list such as `[{ CN: ["alice"] }]`. */
  const issue = async (subject, { names = [], notAfter = undefined } = {}) => {
    const extensions = names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
    const { cert, key } = await make(subject, own, extensions, notAfter);
    return { cert: parent ? cert + own.cert : cert, key };
  };
  return { own, ca: own.cert, issue, issueForLoopback: (name = "broker") => issue(`CN=${name}`, { names: LOOPBACK }) };
}

/** Writes each as NAME.pem, and gives the paths by name. */
export function writePems(directory: string, pems: Record<string, string | Uint8Array>) {
  const paths = {};
  for (const [name, pem] of Object.entries(pems)) {
    paths[name] = join(directory, `${name}.pem`);
    writeFileSync(paths[name], pem);
  }
  return paths;
}
