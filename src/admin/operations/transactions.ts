import * as z from "zod";
import type { BranchAnswer } from "../../core/api/index.ts";
import type { VirtualHost } from "../../core/virtual-host.ts";
import { parseXid, xidToText } from "../../core/xa/xid.ts";
import { count, cursorFor, input, page, paging, parsed } from "../fields.ts";
import { operation } from "../operation.ts";

const oneBranch = input({ xid: parsed((text) => xidToText(parseXid(text))).describe("as it is listed") });
const settled = z.object({ xid: z.string() });

const item = z.object({
  xid: z.string().describe("its format, global id and branch id, the last two in hexadecimal"),
  state: z.enum(["prepared", "committed", "rolled-back"]).describe("the last two if it was settled by hand"),
  since: z.iso.datetime(),
  sends: count,
  receives: count,
});

function* everyBranch({ branches }: VirtualHost): Iterable<z.output<typeof item>> {
  for (const [xid, { definition, sendCount, receiveCount }] of branches.prepared) {
    const since = new Date(definition.preparedAt).toISOString();
    yield { xid, state: "prepared", since, sends: sendCount, receives: receiveCount };
  }
  for (const [xid, { decision, at }] of branches.heuristics()) {
    yield { xid, state: decision, since: new Date(at).toISOString(), sends: 0, receives: 0 };
  }
}

function answerTo(xid: string, request: (done: BranchAnswer) => void): Promise<{ xid: string }> {
  return new Promise((resolve, reject) => request((error) => (error ? reject(error) : resolve({ xid }))));
}

export const transactionOperations = [
  operation({
    name: "transactions.list",
    summary: "list the XA transactions that wait for their manager",
    permission: "vhost",
    changes: false,
    input: input(paging(z.string())),
    output: page(item),
    http: { method: "GET", path: "/transactions" },
    cli: { command: ["transactions", "list"], columns: Object.keys(item.shape) },
    async handle({ cursor = "", limit }, { host, slices }) {
      const later: z.output<typeof item>[] = [];
      await slices.each(everyBranch(host), (branch) => branch.xid > cursor && later.push(branch));
      const items = later.sort((a, b) => (a.xid < b.xid ? -1 : 1)).slice(0, limit);
      return { items, next: cursorFor(later.length > limit ? items.at(-1)?.xid : undefined) };
    },
  }),

  operation({
    name: "transactions.commit",
    summary: "commit a prepared transaction by hand",
    permission: "vhost",
    changes: true,
    input: oneBranch,
    output: settled,
    http: { method: "POST", path: "/transactions/{xid}/commit" },
    cli: { command: ["transactions", "commit"], report: ({ xid }) => `Committed transaction ${xid}.` },
    handle: ({ xid }, { host }) => answerTo(xid, (done) => host.branches.commit(xid, true, done)),
  }),

  operation({
    name: "transactions.rollback",
    summary: "roll a prepared transaction back by hand",
    permission: "vhost",
    changes: true,
    input: oneBranch,
    output: settled,
    http: { method: "POST", path: "/transactions/{xid}/rollback" },
    cli: { command: ["transactions", "rollback"], report: ({ xid }) => `Rolled back transaction ${xid}.` },
    handle: ({ xid }, { host }) => answerTo(xid, (done) => host.branches.rollback(xid, true, done)),
  }),

  operation({
    name: "transactions.forget",
    summary: "forget a transaction that was settled by hand, and whose manager will not come back",
    permission: "vhost",
    changes: true,
    input: oneBranch,
    output: settled,
    http: { method: "DELETE", path: "/transactions/{xid}" },
    cli: { command: ["transactions", "forget"], report: ({ xid }) => `Forgot transaction ${xid}.` },
    handle: ({ xid }, { host }) => answerTo(xid, (done) => done(host.branches.forget(xid))),
  }),
];
