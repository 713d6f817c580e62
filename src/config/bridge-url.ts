import type { DialledProtocol } from "../transport/dialler.ts";

/** Where another broker is. */
export interface BridgeUrl {
  readonly protocol: DialledProtocol;
  readonly isSecure: boolean;
  readonly host: string;
  readonly port: number;
  readonly vhost: string | undefined;
  readonly user: string | undefined;
  readonly password: string | undefined;
  /** All of it but the login. */
  readonly shown: string;
}

const SCHEMES = new Map<string, readonly [DialledProtocol, isSecure: boolean, port: number]>([
  ["amqp:", ["amqp", false, 5672]],
  ["amqps:", ["amqp", true, 5671]],
  ["amqp091:", ["amqp091", false, 5672]],
  ["amqp091s:", ["amqp091", true, 5671]],
  ["mqtt:", ["mqtt", false, 1883]],
  ["mqtts:", ["mqtt", true, 8883]],
  ["stomp:", ["stomp", false, 61613]],
  ["stomps:", ["stomp", true, 61614]],
]);

const SIGNS = "If its password has signs in it, give that as the setting password";

/** Or a complaint that follows the setting's name. It quotes nothing, since any part could be a mistyped password. */
export function readBridgeUrl(written: string): BridgeUrl | string {
  if (!URL.canParse(written)) return `must be a URL such as amqp://host:5672. ${SIGNS}`;
  const url = new URL(written);
  const scheme = SCHEMES.get(url.protocol);
  if (scheme === undefined || url.hostname === "") {
    return `must start with one of ${[...SCHEMES.keys()].map((name) => `${name}//`).join(", ")} and name a host`;
  }
  if (url.search !== "" || url.hash !== "" || url.pathname.includes("@")) {
    return `must end after the port or the virtual host. ${SIGNS}`;
  }
  const [protocol, isSecure, usualPort] = scheme;
  const port = url.port === "" ? usualPort : Number(url.port);
  const path = url.pathname === "/" ? "" : url.pathname;
  if (protocol === "mqtt" && path !== "") return "cannot have a path, since MQTT has no virtual hosts";
  try {
    const [vhost, user, password] = [path.slice(1), url.username, url.password].map(
      (part) => decodeURIComponent(part) || undefined,
    );
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const shown = `${url.protocol}//${url.hostname}:${port}${path}`;
    return { protocol, isSecure, host, port, vhost, user, password, shown };
  } catch {
    return `has a % that starts no escape. ${SIGNS}`;
  }
}
