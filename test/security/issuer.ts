import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, exportSPKI, generateKeyPair, SignJWT } from "jose";
import { onTestFinished } from "vitest";

export const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;

/** An OpenID Connect issuer on loopback. Its tokens are alice's, for an hour, unless a test says otherwise. */
export async function startIssuer(alg = "ES256") {
  let keys = await generateKeyPair(alg);
  let kid = "key-1";
  const server = createServer(async ({ url: path }, response) => {
    issuer.requests.push(path);
    const pages = {
      "/realm/.well-known/openid-configuration": { issuer: url, jwks_uri: `${url}/keys`, ...issuer.discovery },
      "/realm/keys": { keys: [{ ...(await exportJWK(keys.publicKey)), kid, alg, use: "sig" }] },
    };
    response.writeHead(issuer.isDown ? 503 : pages[path] ? 200 : 404).end(JSON.stringify(pages[path]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/realm`;

  const issuer = {
    settings: { issuer: url, audience: "posthorn" },
    requests: [],
    discovery: {},
    isDown: false,
    publicKey: () => exportSPKI(keys.publicKey),
    token: (claims = {}, { key = keys.privateKey, ...header } = {}) =>
      new SignJWT({ iss: url, aud: "posthorn", sub: "alice", groups: ["sales"], exp: inSeconds(3600), ...claims })
        .setProtectedHeader({ alg, kid, ...header })
        .sign(key),
    async rotate() {
      keys = await generateKeyPair(alg);
      kid += "+";
    },
  };
  return issuer;
}
