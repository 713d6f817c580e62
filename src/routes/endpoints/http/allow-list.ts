import { unescape as percentDecode } from "node:querystring";

/** Whether a URL is at or under one of these, by its parsed parts. */
export function allowList(allowed: readonly string[]): (url: URL) => boolean {
  const bases = allowed.map((written) => new URL(written));
  return (url) => !url.username && !url.password && bases.some((base) => isAt(base, url) && isUnder(base, url));
}

function isAt(base: URL, { protocol, port, hostname }: URL): boolean {
  if (protocol !== base.protocol || port !== base.port) return false;
  return base.hostname.startsWith("*.") ? hostname.endsWith(base.hostname.slice(1)) : hostname === base.hostname;
}

function isUnder(base: URL, { pathname }: URL): boolean {
  if (base.pathname === "/") return true;
  // Parsing has resolved a plain "..", but some servers also climb at "..%2F" or "..;".
  if (/[/\\]\.\.(?:[/\\;]|$)/.test(percentDecode(pathname))) return false;
  return pathname === base.pathname || pathname.startsWith(base.pathname.replace(/\/?$/, "/"));
}
