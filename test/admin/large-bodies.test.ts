import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import { binary, connectBulk, dataDirectory, untilBodyFiles } from "../stomp/large-clients.ts";
import { startTestBroker } from "../support/index.ts";
import { blobsIn, hash } from "../support/large-bodies.ts";
import { get, http } from "./support.ts";

function beginPost({ port }) {
  const path = "/api/v1/queues/q/messages";
  return request({ host: "127.0.0.1", port, method: "POST", path, agent: false }).on("error", () => {});
}

test("a large body is posted into a file of its own, and arrives whole", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  const body = binary(20);

  const answer = await http(broker, "POST queues/q/messages", { body });

  expect(blobsIn(data)).toHaveLength(1);
  using consumer = await connectBulk(broker);
  await consumer.subscribe("q");
  expect(await consumer.frames.next()).toMatchObject({ hash: hash(body), headers: { "message-id": answer.body.id } });
});

test("a post that breaks off leaves no file and no message", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  const post = beginPost(broker);
  post.write(binary(6));
  await untilBodyFiles(data, 1);

  post.destroy();

  await untilBodyFiles(data, 0);
  expect((await get(broker, "queues")).items).toEqual([]);
  expect(broker.logged.filter((line) => line.level === "error")).toEqual([]);
});

test("a chunked body is refused as soon as it passes the limit, and leaves no file", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data, limits: { messageSize: "6MiB" } });
  const post = beginPost(broker);
  post.write(binary(6));
  await untilBodyFiles(data, 1);

  post.write("x");

  expect((await once(post, "response"))[0].statusCode).toBe(413);
  await untilBodyFiles(data, 0);
});
