import { BrokerError } from "../../message/errors.ts";
import type { Protocol } from "../../transport/protocol.ts";
import { CONNECT } from "./codec/packet.ts";
import { MqttConnection, type Shared } from "./connection.ts";
import { SessionRegistry } from "./sessions/registry.ts";
import { TopicCache } from "./topic-cache.ts";

export { mqttFormat } from "./format/format.ts";

/** It holds the sessions, so each broker has its own. */
export function createMqtt(): Protocol {
  const registries = new Map<string, SessionRegistry>();
  const shared: Shared = {
    topics: new TopicCache(),
    registryOf(vhost = "/") {
      const registry = registries.get(vhost);
      if (registry === undefined) throw new BrokerError("NOT_READY", "The broker is not ready for MQTT sessions.");
      return registry;
    },
  };

  const addHost: Protocol["addHost"] = (context, vhost, inboxes) => {
    registries.set(vhost, new SessionRegistry(context, vhost, inboxes));
  };

  return {
    name: "mqtt",
    // No other protocol starts with this byte, and MQTT starts with no other [MQTT-3.1.0-1].
    recognises: (firstBytes) => (firstBytes.length === 0 ? undefined : firstBytes[0] === CONNECT),
    accept: (wire, context) => new MqttConnection(wire, context, shared),
    start(context) {
      for (const [vhost, inboxes] of context.inboxes) addHost(context, vhost, inboxes);
    },
    addHost,
    stop() {
      for (const registry of registries.values()) registry.stop();
    },
  };
}
