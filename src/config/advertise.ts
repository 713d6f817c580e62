import { checkedBy } from "./fields.ts";

const MAX_URL_LENGTH = 250;

/** What is wrong with it as a URL that is told to others, if anything. The URL is not repeated: it may hold a password. */
export function faultInPublicUrl(written: string, schemes = ["amqp", "amqps"]): string | undefined {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (url === undefined || !schemes.includes(url.protocol.slice(0, -1)) || !/^[\w.:[\]-]+$/.test(url.hostname)) {
    return `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")} and names a host`;
  }
  if (url.username !== "" || url.password !== "") return "must have no user or password";
  if (url.pathname.length > 1 || url.search !== "" || url.hash !== "") return "must end with its host or port";
  if (["0.0.0.0", "[::]"].includes(url.hostname) || url.port === "0") return "must be an address that can be dialled";
  return written.length > MAX_URL_LENGTH ? `must be at most ${MAX_URL_LENGTH} characters long` : undefined;
}

export const advertise = checkedBy((written) => faultInPublicUrl(written))
  .optional()
  .meta({
    values: "an `amqp://` or `amqps://` URL",
    byDefault: "[from the listeners](failover.md#addresses)",
    description: "How clients and other brokers reach this one.",
  });
