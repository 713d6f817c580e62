import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { describe, expect, test } from "vitest";
import { get } from "../admin/support.ts";
import { bodies, takeAll } from "../client/support.ts";
import { FakeClock, runProgram } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";
import { openSample } from "./samples.ts";
import { exportLines, FIRST_SEGMENT, fingerprint, report, withBroker } from "./support.ts";

const { copyOfSample, sources, config, exported, writtenAt, encodings } = openSample("version-1");

describe("format version 1", () => {
  test("its sample has every record type, optional field, message format and batch flag", () => {
    const { types, formats, batchFlags, messageFlags } = encodings();
    expect([types, formats, batchFlags]).toEqual([new Set([1, 2, 3, 4, 5]), new Set([1, 2]), new Set([0, 1, 2, 3])]);
    expect(messageFlags).toBe(255);
  });

  test("its directory is sound, and holds just what it held when it was written", async () => {
    const data = copyOfSample();
    expect(await report(data, "check")).toMatchObject({ status: 0, tornTails: [] });
    expect(await exportLines(data)).toEqual(exported);
  });

  test.each(sources)("a broker serves everything in its %s", async (_, prepare) => {
    const clock = new FakeClock(writtenAt + 60_000);
    const use = async (client, broker) => {
      const take = (name: string) => takeAll(client.queue(name));
      await client.queue("envelopes").send("repeat", { properties: { "x-dedup-id": "once" } });
      expect(await take("envelopes")).toMatchObject([
        { body: "urgent", priority: 9, group: "g" },
        { body: "plain", properties: { long: 2n ** 63n - 1n } },
      ]);
      expect(await take("settled")).toEqual([]);
      expect(await take("dlq.settled")).toMatchObject([
        { body: "rejected", properties: { "x-dead-reason": "rejected" } },
      ]);
      expect(bodies(await take("transaction"))).toEqual([..."abcd"].map((letter) => letter.repeat(9000)));
      expect(await take("stomp")).toMatchObject([{ body: "from STOMP", properties: { colour: "red" } }]);
      const [text, bytes] = bodies(await take("large"));
      expect(text === "text ".repeat(900_000)).toBe(true);
      expect(hash(bytes)).toBe(hash(Buffer.alloc(4_500_000, 7)));
      expect(await get(broker, "queues/a?vhost=other")).toMatchObject({ ready: 1 });
      expect(await get(broker, "queues/deleted")).toMatchObject({ status: 404 });
      expect(await get(broker, "topics/news")).toMatchObject({
        retained: 2,
        subscriptions: [{ name: "audit", ready: 1 }],
      });
      const { items } = await get(broker, "scheduled");
      expect(items).toContainEqual(expect.objectContaining({ recurrence: { period: 1000, repeat: 1 } }));
    };
    const data = await prepare();
    await withBroker(data, use, { ...config, clock, limits: {} });

    const later = async (client) => {
      expect(bodies(await takeAll(client.queue("envelopes")))).toEqual(["delayed"]);
      expect(await takeAll(client.queue("settled"))).toMatchObject([{ body: "retried", redelivered: true }]);
    };
    await withBroker(data, later, { ...config, clock: new FakeClock(writtenAt + 25 * 3_600_000) });
  });
});

test("a newer, unknown version is refused untouched, by the broker and by every tool", async () => {
  const data = copyOfSample();
  const bytes = readFileSync(join(data, FIRST_SEGMENT));
  bytes.writeUInt16BE(2, 8);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, 60)), 60);
  writeFileSync(join(data, FIRST_SEGMENT), bytes);
  writeFileSync(join(data, "posthorn.lock"), "");
  const before = fingerprint(data);

  const tools = [["check"], ["repair"], ["export"], ["import", "-"], ["backup", join(data, "..", "backup")]];
  for (const args of [["start", "--port", "0"], ...tools.map((tool) => ["store", ...tool])]) {
    const { status, stderr } = await runProgram([...args, "--data", data]);
    expect(stderr).toContain("has format version 2, which is newer");
    expect(status).toBe(1);
    expect(fingerprint(data)).toEqual(before);
  }
});
