import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { parseXid } from "../../src/core/xa/xid.ts";
import { CoreRig } from "../support/core-rig.ts";
import { runProgram, startTestBroker } from "../support/index.ts";

/** A broker that has started on a store with these branches prepared, each with one send. */
async function brokerWithPrepared(xids) {
  const rig = await CoreRig.start();
  const client = await rig.connect();
  for (const xid of xids) {
    client.session.branches.begin(parseXid(xid));
    client.send("orders", `from ${xid}`, { transaction: client.session.branches.transactionOf(parseXid(xid)) });
    client.session.branches.prepare(parseXid(xid), () => {});
  }
  await rig.settle();
  return startTestBroker({ log: rig.log.crash() });
}

test("prepared transactions are listed, settled by hand and forgotten", async () => {
  await using broker = await brokerWithPrepared(["1:0A:01", "1:0B:01"]);
  await using client = await connect(broker);
  const posthorn = (...args) => runProgram(["transactions", ...args], { env: { POSTHORN_URL: broker.url } });
  expect((await posthorn("list")).stdout).toMatch(
    /^XID +STATE +SINCE +SENDS +RECEIVES\n1:0A:01 +prepared +\S+ +1 +0\n1:0B/,
  );

  expect(await posthorn("commit", "1:0a:01")).toMatchObject({ status: 0, stderr: "Committed transaction 1:0A:01.\n" });
  await posthorn("rollback", "1:0B:01");
  await posthorn("forget", "1:0A:01");

  expect((await client.queue("orders").receive({ timeout: 0 })).body).toBe("from 1:0A:01");
  expect(await client.queue("orders").receive({ timeout: 0 })).toBeUndefined();
  expect(JSON.parse((await posthorn("list", "--json")).stdout)).toMatchObject([
    { xid: "1:0B:01", state: "rolled-back" },
  ]);
  expect(await posthorn("commit", "1:0B:01")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/rolled back by hand/),
  });
}, 60_000);

test("the list is paged, and an xid that is unknown or malformed is named", async () => {
  await using broker = await brokerWithPrepared(["3::", "1::", "2::"]);
  const ask = async (path, method = "GET") =>
    (await fetch(`http://127.0.0.1:${broker.port}/api/v1/transactions${path}`, { method })).json();

  const first = await ask("?limit=2");
  const second = await ask(`?limit=2&cursor=${first.next}`);

  expect([...first.items, ...second.items].map(({ xid }) => xid)).toEqual(["1::", "2::", "3::"]);
  expect(await ask("/4::/commit", "POST")).toMatchObject({ status: 404, detail: "There is no transaction 4::." });
  expect(await ask("/abc/commit", "POST")).toMatchObject({ status: 400, detail: expect.stringMatching(/not an xid/) });
});
