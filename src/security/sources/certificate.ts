import type { X509Certificate } from "node:crypto";
import type { CertificateSettings } from "../../config/login-schema.ts";
import type { LoginSource } from "../login-source.ts";

const ALTERNATIVE_PREFIXES = { dns: "DNS:", email: "email:", uri: "URI:" };

/** A client that gives a password, or another name, is asking to be somebody else, and is left to the next source. */
export function certificateLogins({ userFrom }: CertificateSettings): LoginSource {
  return {
    async check({ user, password, peer: { certificate } }) {
      if (certificate === undefined || password) return undefined;
      const name = namesIn(certificate, userFrom).find((name) => user === undefined || name === user);
      return name === undefined ? undefined : { name, groups: [], expiresAt: Date.parse(certificate.validTo) };
    },
  };
}

function namesIn(certificate: X509Certificate, part: CertificateSettings["userFrom"]): string[] {
  if (part === "commonName") return [certificate.toLegacyObject().subject?.CN ?? []].flat();
  if (part === "subject") {
    // Node gives a line for each part, already escaped, and in the opposite order to RFC 4514's.
    const lines = certificate.subject?.split("\n").reverse();
    return lines === undefined ? [] : [lines.join(",").replaceAll(" + ", "+")];
  }
  // Node writes an awkward name as a JSON string, with its commas escaped.
  const prefix = ALTERNATIVE_PREFIXES[part];
  return (certificate.subjectAltName?.split(", ") ?? [])
    .filter((entry) => entry.startsWith(prefix))
    .map((entry) => entry.slice(prefix.length))
    .map((name) => (name.startsWith('"') ? JSON.parse(name) : name));
}
