import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { http } from "../admin/support.ts";
import { Inbox } from "../stomp/clients.ts";

export async function receive(broker, target) {
  return (await http(broker, `POST ${target}`)).body.messages;
}

export function settle(broker, { lease }, how) {
  return http(broker, `POST leases/${lease}/${how}`);
}

/** Opens a stream of Server-Sent Events, or rejects with the refusal. `map` turns each message's data into an item. */
export async function openStream(broker, line, { headers = {}, map = (data) => data } = {}) {
  const [method, target] = line.split(" ");
  const sent = request({
    host: "127.0.0.1",
    port: broker.port,
    method,
    path: `/api/v1/${target}`,
    headers,
    agent: false,
  });
  onTestFinished(() => void sent.destroy());
  sent.on("error", () => {}).end();
  const [response] = await once(sent, "response");
  const lines = createInterface({ input: response }).on("error", () => {});
  if (response.statusCode !== 200) throw new Error(JSON.parse((await once(lines, "line"))[0]).detail);

  const stream = Object.assign(new Inbox(), {
    response,
    comments: new Inbox(),
    ends: new Inbox(),
    close: () => sent.destroy(),
  });
  let fields = {};
  lines.on("line", (text) => {
    const [, name, value] = /^([^:]*):? ?(.*)$/s.exec(text);
    if (name !== "") fields[name] = value;
    else if (text !== "") stream.comments.put(value);
    else {
      const { id, event, data } = fields;
      fields = {};
      if (event === "end") stream.ends.put(JSON.parse(data));
      else if (data !== undefined) stream.put(map({ ...JSON.parse(data), eventId: id }));
    }
  });
  return stream;
}
