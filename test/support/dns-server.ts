import { createSocket } from "node:dgram";
import { once } from "node:events";
import packet from "dns-packet";

const SERVER_FAILURE = 2;
const NO_SUCH_NAME = 3;

export const srv = (name, target, port, rank = {}) => ({ type: "SRV", name, data: { target, port, ...rank } });
export const a = (name, data = "127.0.0.1") => ({ type: data.includes(":") ? "AAAA" : "A", name, data });

/** On loopback. Its `records` may be changed while it runs. */
export async function startDnsServer(records = []) {
  const socket = createSocket("udp4").on("message", (bytes, sender) => {
    const { id, questions } = packet.decode(bytes);
    const [{ name, type }] = questions;
    const named = server.isFailing ? [] : server.records.filter((record) => record.name === name.toLowerCase());
    const code = server.isFailing ? SERVER_FAILURE : named.length === 0 ? NO_SUCH_NAME : 0;
    const answers = named.filter((record) => record.type === type);
    const flags = packet.AUTHORITATIVE_ANSWER | packet.RECURSION_AVAILABLE | code;
    server.questions++;
    socket.send(packet.encode({ type: "response", id, flags, questions, answers }), sender.port, sender.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const server = {
    address: `127.0.0.1:${socket.address().port}`,
    records,
    isFailing: false,
    questions: 0,
    [Symbol.dispose]: () => socket.close(),
  };
  return server;
}
