import { createHash, createPublicKey, createSecretKey, type KeyObject } from "node:crypto";
import type { CertificateSettings, JwtSettings, LdapSettings } from "../../config/login-schema.ts";
import type { Settings } from "../../config/schema.ts";
import { BrokerError } from "../../message/errors.ts";
import { readCertificates, readPem, unusable } from "../../system/pem-files.ts";
import type { LoginSource } from "../login-source.ts";

/** Reads and checks the files of the sources that are set up. Their code and libraries wait for the first login. */
export async function loadSources({ authentication: { certificate, jwt, ldap }, listen }: Settings) {
  if (certificate && !listen.some(({ tls }) => tls?.ca)) {
    throw new BrokerError("INVALID_CONFIG", "The setting authentication.certificate needs a listener with tls.ca.");
  }
  return {
    certificate: certificate && certificateSource(certificate),
    jwt: jwt && (await jwtSource(jwt)),
    ldap: ldap && (await ldapSource(ldap)),
  };
}

function certificateSource(settings: CertificateSettings): LoginSource {
  return onFirstUse(settings, async () => (await import("./certificate.ts")).certificateLogins(settings));
}

async function jwtSource(settings: JwtSettings): Promise<LoginSource> {
  const { secret, publicKey, ...others } = settings;
  const secretKey = secret === undefined ? undefined : createSecretKey(secret, "utf8");
  const key = publicKey === undefined ? secretKey : await readPublicKey(publicKey);
  const terms = [others, key?.export({ format: "jwk" })];
  return onFirstUse(terms, async () => new (await import("./jwt.ts")).JwtLogins(settings, key));
}

async function readPublicKey(path: string): Promise<KeyObject> {
  const file = { path, namedBy: "The setting authentication.jwt.publicKey" };
  const pem = await readPem(file);
  try {
    return createPublicKey(pem);
  } catch {
    throw unusable(file, "it holds no public key or certificate in PEM form");
  }
}

async function ldapSource(settings: LdapSettings): Promise<LoginSource> {
  const { url, bindDn, userBase, userFilter, userDn, userAttribute, groupBase, groupFilter, ca: path } = settings;
  const ca = path && (await readCertificates({ path, namedBy: "The setting authentication.ldap.ca" }));
  const terms = [url, bindDn, userBase, userFilter, userDn, userAttribute, groupBase, groupFilter];
  return onFirstUse(terms, async () => new (await import("./ldap.ts")).LdapLogins(settings, ca));
}

function onFirstUse(terms: unknown, load: () => Promise<LoginSource>): LoginSource {
  let loading: Promise<LoginSource> | undefined;
  return {
    terms: createHash("sha256").update(JSON.stringify(terms)).digest("base64"),
    async check(attempt) {
      loading ??= load();
      return (await loading).check(attempt);
    },
  };
}
