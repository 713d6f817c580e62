/** The protocols that WebSocket carries, by their names in a listener's configuration. */
export const CARRIED_PROTOCOLS: readonly string[] = ["mqtt", "stomp", "amqp"];

/** The names that clients offer, the preferred first, and the protocols that each may then speak. */
export const SUBPROTOCOLS: ReadonlyMap<string, readonly string[]> = new Map([
  ["mqtt", ["mqtt"]],
  ["mqttv3.1", ["mqtt"]],
  ["v12.stomp", ["stomp"]],
  ["v11.stomp", ["stomp"]],
  ["v10.stomp", ["stomp"]],
  ["stomp", ["stomp"]],
  ["amqp", ["amqp"]],
  ["AMQPWSB10", ["amqp"]],
  // What clients offer to a proxy that turns WebSocket into TCP.
  ["binary", CARRIED_PROTOCOLS],
]);

export function chooseSubprotocol(offered: ReadonlySet<string>, served: readonly string[]): string | undefined {
  for (const [name, protocols] of SUBPROTOCOLS) {
    if (offered.has(name) && protocols.some((protocol) => served.includes(protocol))) return name;
  }
  return undefined;
}
