import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Client } from "ldapts";
import { vi } from "vitest";
import { makeAuthority, writePems } from "../../test/support/certificates.ts";
import { scratchDirectory } from "../../test/support/scratch-directory.ts";

export const BASE = "dc=example,dc=com";
export const PEOPLE = `ou=people,${BASE}`;
export const GROUPS = `ou=groups,${BASE}`;
export const SEARCHER = { bindDn: `cn=admin,${BASE}`, bindPassword: "searcher-secret" };

const ROOT = process.env.SLAPD_ROOT;
const LONGEST_RUN_MS = 300_000;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

// It takes a bind with a name and no password, as Active Directory does, and shows strangers nothing.
const configuration = (directory, { cert, key }) => `
${["core", "cosine", "inetorgperson"].map((name) => `include ${ROOT}/etc/ldap/schema/${name}.schema`).join("\n")}
modulepath ${ROOT}/usr/lib/ldap
moduleload back_mdb.so
moduleload memberof.so
allow bind_anon_dn
TLSCertificateFile ${cert}
TLSCertificateKeyFile ${key}
database mdb
dbnosync
directory ${directory}
suffix "${BASE}"
rootdn "${SEARCHER.bindDn}"
rootpw ${SEARCHER.bindPassword}
access to * by users read by anonymous auth
overlay memberof
`;

/** An OpenLDAP server with two empty branches. `admin` is a connection that may change them. */
export async function startSlapd() {
  const scratch = scratchDirectory();
  const authority = await makeAuthority();
  const files = writePems(scratch.path, { ca: authority.ca, ...(await authority.issueForLoopback()) });
  const config = join(scratch.path, "slapd.conf");
  writeFileSync(config, configuration(scratch.path, files));
  const url = `ldap://127.0.0.1:${await freePort()}`;
  const secureUrl = `ldaps://127.0.0.1:${await freePort()}`;

  const libraries = readdirSync(`${ROOT}/usr/lib`).map((name) => `${ROOT}/usr/lib/${name}`);
  const child = spawn(`${ROOT}/usr/sbin/slapd`, ["-d", "none", "-f", config, "-h", `${url} ${secureUrl}`], {
    env: { LD_LIBRARY_PATH: libraries.join(":") },
    stdio: ["ignore", "inherit", "inherit"],
    timeout: LONGEST_RUN_MS,
  });
  const exited = once(child, "exit");
  process.once("exit", () => child.kill());

  const admin = new Client({ url });
  await vi.waitFor(() => admin.bind(SEARCHER.bindDn, SEARCHER.bindPassword), { timeout: 20_000 });
  await admin.add(BASE, { objectClass: ["dcObject", "organization"], o: "Example" });
  for (const branch of [PEOPLE, GROUPS]) await admin.add(branch, { objectClass: "organizationalUnit" });

  const stop = async () => {
    await admin.unbind();
    child.kill();
    await exited;
    scratch[Symbol.dispose]();
  };
  return { url, secureUrl, ca: files.ca, admin, stop };
}
