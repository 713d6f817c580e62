// What can be wrong with the settings of the HTTP endpoints. No complaint repeats a value, which may be a secret.

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** All but a tab. */
export const CONTROL_CHARACTER = /[^\t -~\u0080-\uffff]/;

const BROKERS_OWN = /^\/(?:$|(?:api|assets|health|metrics)(?:\/|$))/;
const FRAMING_HEADER = /^(?:host|connection|content-length|transfer-encoding|upgrade|expect|te|trailer)$/i;
const MIN_SECRET_BYTES = 24;

export function faultInPath(written: string): string | undefined {
  if (BROKERS_OWN.test(written))
    return "is the broker's own, as are / and all under /api, /assets, /health and /metrics";
  const isPlain = /^(?:\/[\w.~-]+)+\/?$/.test(written) && !/\/\.\.?(?:\/|$)/.test(written);
  return isPlain ? undefined : "must be a path such as /orders/new, of letters, digits and . _ ~ -";
}

export function parseHttpUrl(written: string): URL | undefined {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

export function faultInUrl(written: string): string | undefined {
  return parseHttpUrl(written) ? undefined : "must be a URL that starts with http:// or https://";
}

export function faultInAllowed(written: string): string | undefined {
  const url = parseHttpUrl(written);
  if (url === undefined) return faultInUrl(written);
  if (url.username || url.password || url.search || url.hash) return "must have no login, query or fragment";
  const hasStrayStar = `${url.hostname.replace(/^\*\./, "")}${url.pathname}`.includes("*");
  return hasStrayStar ? "may have * only as in https://*.example.com; all under its path is allowed anyway" : undefined;
}

export function faultInHeader(name: string, written: unknown): string | undefined {
  if (!HEADER_NAME.test(name)) return "is not the name of a header";
  if (FRAMING_HEADER.test(name)) return "is a header that only the broker sets";
  return typeof written === "string" && CONTROL_CHARACTER.test(written) ? "must be one line of text" : undefined;
}

/** Of Standard Webhooks. */
export function keyIn(secret: string): Buffer {
  return Buffer.from(secret.replace(/^whsec_/, ""), "base64");
}

export function faultInSecret(written: string): string | undefined {
  if (/^(?:whsec_)?[A-Za-z0-9+/]+={0,2}$/.test(written) && keyIn(written).length >= MIN_SECRET_BYTES) return undefined;
  return `must be whsec_ and then at least ${MIN_SECRET_BYTES} bytes in base64, as \`openssl rand -base64 32\` prints`;
}
