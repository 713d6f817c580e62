import { expect, test } from "vitest";
import { FORMATS } from "../../src/broker.ts";
import { NodeDisk } from "../../src/store/disk/node-disk.ts";
import { replaceJournal } from "../../src/store/tools/replace-journal.ts";
import { RecordingLogger } from "../support/index.ts";
import { exportLines, importLines, scratch, store } from "./support.ts";

test("producers' numbers and decisions made by hand come out as they went in", async () => {
  const data = scratch()("data");
  const lines = [
    { type: "producer", name: "ID:host-1:1:1", highest: 9, gaps: [[3, 4]] },
    { type: "settled", vhost: "other", xid: "1:0A:01", decision: "committed", at: "2030-01-31T09:00:00.000Z" },
  ];
  await importLines(data, lines);

  expect((await exportLines(data)).slice(1, -1)).toEqual(lines);
});

test("a store with a prepared transaction is not exported, and the refusal names it", async () => {
  const data = scratch()("data");
  const place = { disk: new NodeDisk(data), logger: new RecordingLogger(), formats: FORMATS };
  const branch = { type: "prepared", vhost: "/", xid: "1:0A:01", preparedAt: 0, locks: [] };
  await replaceJournal(place, (builder) => builder.put("table", "1", branch));

  expect(await store(data, "export")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("while transaction 1:0A:01 is prepared"),
  });
});
