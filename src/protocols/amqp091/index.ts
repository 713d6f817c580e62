import type { Protocol } from "../../transport/protocol.ts";
import { Connection } from "./connection.ts";
import { versionOf } from "./protocol-header.ts";

export { amqp091Format } from "./format/format.ts";

export const amqp091: Protocol = {
  name: "amqp091",

  recognises(firstBytes) {
    const version = versionOf(firstBytes);
    return version === "undecided" ? undefined : version !== "other";
  },

  accept: (wire, context) => new Connection(wire, context),
};
