import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, vi } from "vitest";
import { makeAuthority, writePems } from "../../test/support/certificates.ts";
import { scratchDirectory } from "../../test/support/scratch-directory.ts";

export const PASSWORD = "hush-hush";

const LONGEST_RUN_MS = 300_000;
// As root the servers would want accounts and folders of the system's.
const IS_ROOT = process.getuid() === 0;
const RUNNER = IS_ROOT ? { username: "nobody", uid: 65534, gid: 65534 } : userInfo();

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A folder with the programs and a certificate in it. It goes after the file's tests, with all that ran in it. */
async function makeSite() {
  const scratch = scratchDirectory();
  const { path } = scratch;
  chmodSync(path, 0o755);
  execFileSync("cp", ["-a", `${process.env.SERVERS_ROOT}/usr`, path]);
  const authority = await makeAuthority();
  const pems = writePems(path, { ca: authority.ca, ...(await authority.issueForLoopback()) });
  const libraries = [`${path}/usr/lib`, `${path}/usr/lib/dovecot/modules`, `${process.env.SERVERS_ROOT}/lib`].flatMap(
    (folder) =>
      readdirSync(folder, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => join(folder, name)),
  );
  const stops = [];
  afterAll(async () => {
    for (const stop of stops) await stop();
    scratch[Symbol.dispose]();
  });
  return {
    path,
    pems,
    write(name, content) {
      writeFileSync(join(path, name), content);
      return join(path, name);
    },
    newFolder() {
      const folder = mkdtempSync(join(path, "folder-"));
      chmodSync(folder, 0o777);
      return folder;
    },
    async start(port, [program, ...parameters], env = {}) {
      if (IS_ROOT) execFileSync("chown", ["-R", `${RUNNER.uid}:${RUNNER.gid}`, path]);
      const child = spawn(join(path, program), parameters, {
        env: { LD_LIBRARY_PATH: libraries.join(":"), ...env },
        stdio: ["ignore", "inherit", "inherit"],
        timeout: LONGEST_RUN_MS,
        uid: RUNNER.uid,
        gid: RUNNER.gid,
      });
      const exited = once(child, "exit");
      process.once("exit", () => child.kill());
      stops.push(() => child.kill() && exited);
      const knock = async () => {
        const socket = connect(port, "127.0.0.1");
        await once(socket, "connect");
        socket.destroy();
      };
      await vi.waitFor(knock, { timeout: 10_000 });
    },
  };
}

const vsftpdConfiguration = ({ pems, path }, port, more) => `listen=YES
listen_address=127.0.0.1
listen_port=${port}
run_as_launching_user=YES
seccomp_sandbox=NO
isolate=NO
isolate_network=NO
anonymous_enable=YES
ftp_username=${RUNNER.username}
anon_root=${path}
secure_email_list_enable=YES
email_password_file=${path}/passwords
delay_failed_login=0
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
anon_umask=022
rsa_cert_file=${pems.cert}
rsa_private_key_file=${pems.key}
${more.join("\n")}
`;

const ONLY_TLS = ["ssl_enable=YES", "allow_anon_ssl=YES", "force_anon_logins_ssl=YES", "force_anon_data_ssl=YES"];

/** Three servers: with no TLS, with TLS on request, and with TLS from the first byte. */
export async function startVsftpd() {
  const site = await makeSite();
  site.write("passwords", `${PASSWORD}\n`);
  const start = async (scheme, more) => {
    const port = await freePort();
    await site.start(port, ["usr/sbin/vsftpd", site.write(`${port}.conf`, vsftpdConfiguration(site, port, more))]);
    return `${scheme}://127.0.0.1:${port}`;
  };
  return {
    ...site,
    plainUrl: await start("ftp", []),
    explicitUrl: await start("ftp", ONLY_TLS),
    implicitUrl: await start("ftps", [...ONLY_TLS, "implicit_ssl=YES"]),
  };
}

/** Two servers. The `basic` one refuses OpenSSH's own additions to the protocol. */
export async function startSshd() {
  const site = await makeSite();
  const keygen = (...parameters) => String(execFileSync(`${site.path}/usr/bin/ssh-keygen`, parameters));
  const [hostKeyFile, privateKey] = [join(site.path, "host"), join(site.path, "user")];
  keygen("-t", "ed25519", "-N", "", "-f", hostKeyFile);
  keygen("-t", "ed25519", "-N", PASSWORD, "-a", "1", "-f", privateKey);
  // It knows one made-up user, and none of this machine's.
  const accounts = {
    LD_PRELOAD: "libnss_wrapper.so",
    NSS_WRAPPER_PASSWD: site.write("passwd", `shop:x:${RUNNER.uid}:${RUNNER.gid}::${site.path}:/bin/sh\n`),
    NSS_WRAPPER_GROUP: site.write("group", `shop:x:${RUNNER.gid}:\n`),
  };
  const start = async (subsystem) => {
    const port = await freePort();
    const configuration = `ListenAddress 127.0.0.1:${port}
      HostKey ${hostKeyFile}
      AuthorizedKeysFile ${privateKey}.pub
      StrictModes no
      PidFile none
      LogLevel FATAL
      Subsystem sftp ${subsystem}`;
    await site.start(port, ["usr/sbin/sshd", "-D", "-e", "-f", site.write(`${port}.conf`, configuration)], accounts);
    return `sftp://127.0.0.1:${port}`;
  };
  const hostKey = keygen("-l", "-f", hostKeyFile).split(" ")[1];
  const login = { user: "shop", privateKey, passphrase: PASSWORD, hostKey };
  const [url, basicUrl] = [await start("internal-sftp"), await start("internal-sftp -P posix-rename,fsync")];
  return { ...site, hostKeyFile, login, url, basicUrl };
}

const dovecotConfiguration = ({ path, pems }, port, securePort) => {
  const group = String(execFileSync("id", ["-gn", RUNNER.username])).trim();
  return `
base_dir = ${path}
state_dir = ${path}/state
libexec_dir = ${path}/usr/lib/dovecot
mail_plugin_dir = ${path}/usr/lib/dovecot/modules
login_plugin_dir = ${path}/usr/lib/dovecot/modules
log_path = /dev/stderr
info_log_path = /dev/null
default_internal_user = ${RUNNER.username}
default_internal_group = ${group}
default_login_user = ${RUNNER.username}
import_environment = LD_LIBRARY_PATH
protocols = imap
listen = 127.0.0.1
ssl_cert = <${pems.cert}
ssl_key = <${pems.key}
auth_failure_delay = 0
first_valid_uid = 1
mail_location = maildir:${path}/mail/%u
mail_fsync = never
passdb {
  driver = static
  args = password=${PASSWORD}
}
userdb {
  driver = static
  args = uid=${RUNNER.uid} gid=${RUNNER.gid} home=${path}/mail/%u
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = ${port}
  }
  inet_listener imaps {
    port = ${securePort}
  }
}
`;
};

/** Any name has a mailbox, with the one password. */
export async function startDovecot() {
  const site = await makeSite();
  const [port, securePort] = [await freePort(), await freePort()];
  mkdirSync(join(site.path, "mail"));
  // No setting says where its TLS module is, so in this copy the built-in path becomes one from `base_dir`.
  const library = "usr/lib/dovecot/libdovecot.so.0";
  const built = readFileSync(join(site.path, library), "latin1");
  site.write(
    library,
    Buffer.from(built.replaceAll("/usr/lib/dovecot/modules\0", "usr/lib/dovecot/modules/\0"), "latin1"),
  );
  const file = site.write("imap.conf", dovecotConfiguration(site, port, securePort));
  // Dovecot would do this itself, but it looks for doveconf where a package installs it.
  const reading = ["-f", "service=master", "-c", file, "-m", "master", "-p", "-e"];
  await site.start(port, ["usr/bin/doveconf", ...reading, `${site.path}/usr/sbin/dovecot`, "-F", "-c", file]);
  return { ...site, port, url: `imap://127.0.0.1:${port}`, secureUrl: `imaps://127.0.0.1:${securePort}` };
}
