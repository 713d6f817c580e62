const EXPECTS_TLS = "it expects TLS: use amqps://";
const NO_TLS = "it does not use TLS on that port: use amqp://";
const UNTRUSTED =
  "its certificate is not signed by a trusted authority: give that authority's certificate as tls.ca, or --tls-ca";
const WANTS_CERTIFICATE = "a client certificate: give one as tls.cert and tls.key, or --tls-cert and --tls-key";
const TLS_ALERT_RECORD = 0x15;

const CAUSES = new Map([
  ["ECONNREFUSED", "nothing is listening there"],
  ["ENOTFOUND", "there is no host of that name"],
  ["EAI_AGAIN", "the host's name could not be looked up"],
  ["EHOSTUNREACH", "the host cannot be reached"],
  ["ENETUNREACH", "the host's network cannot be reached"],
  ["ETIMEDOUT", "the host does not answer"],
  ["ECONNRESET", "the other end hung up"],
  ["EPIPE", "the other end hung up"],
]);

const TLS_CAUSES: [RegExp, string][] = [
  [/WRONG.VERSION.NUMBER|PACKET.LENGTH.TOO.LONG/i, NO_TLS],
  [/SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF|UNABLE_TO_GET_ISSUER|CERT_SIGNATURE_FAILURE/, UNTRUSTED],
  [/CERT_HAS_EXPIRED/, "its certificate has expired"],
  [/ALERT.CERTIFICATE.REQUIRED/i, `it needs ${WANTS_CERTIFICATE}`],
  [/ALERT.HANDSHAKE.FAILURE/i, `it refused the TLS handshake, and may need ${WANTS_CERTIFICATE}`],
];

/** A broker that does not trust a client's certificate can only hang up, since the handshake is over by then. */
export const HUNG_UP_ON_CERTIFICATE = "it hung up, perhaps because it does not trust this client's certificate";

export interface SocketFailure extends Error {
  readonly code?: string;
  readonly reason?: string;
}

/** In words that complete "…, because". `undefined` if TLS was not the cause. */
export function explainTlsFailure({ code = "", message, reason }: SocketFailure): string | undefined {
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") return `its certificate is for another name (${reason?.trim()})`;
  // Met during a write, a failure has the code EPROTO and names its cause only in the message.
  return TLS_CAUSES.find(([pattern]) => pattern.test(`${code} ${message}`))?.[1];
}

export function explainFailure(error: SocketFailure): Error {
  const words = CAUSES.get(error.code ?? "") ?? explainTlsFailure(error) ?? error.reason ?? error.message;
  return Object.assign(new Error(words, { cause: error }), { code: error.code });
}

/** For the first bytes that a broker sends. */
export function mismatchIn(firstBytes: Uint8Array): Error | undefined {
  return firstBytes[0] === TLS_ALERT_RECORD ? new Error(EXPECTS_TLS) : undefined;
}
