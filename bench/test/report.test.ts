import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { NON_PERSISTENT, PACED, PERSISTENT, TABLE_ROWS, TENFOLD, UNACKNOWLEDGED } from "../catalog/table.ts";
import { writeDocs } from "../report/docs.ts";

const PAGES = ["README.md", "docs/performance.md", "docs/benchmark.md"];

function copyOfDocs() {
  const root = mkdtempSync(join(tmpdir(), "bench-docs-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const page of PAGES) cpSync(page, join(root, page));
  const read = (page) => readFileSync(join(root, page), "utf8");
  const block = (name, page = "docs/performance.md") =>
    read(page).split(`<!-- ${name}: written by the benchmark -->`)[1].split("<!-- end")[0];
  return { root, read, block };
}

function cell(row, setup, rate, rest = {}) {
  const ms = 1000 / rate;
  const sample = { rate, cpuUs: 5, confirmP50Ms: ms, confirmP99Ms: ms, p50Ms: ms, p99Ms: ms };
  const facts = { title: setup, ours: setup === "posthorn", syncs: setup !== "aedes", protocol: "stomp" };
  return { row, setup, ...facts, samples: [sample, { ...sample, rate: rate * 1.5 }, sample], ...rest };
}

function run(date, cells, rest = {}) {
  const finished = [...new Set(cells.map(({ row }) => row))];
  return { date, machine: "A machine", command: "npm run bench", versions: {}, finished, cells, ...rest };
}

const wholeTable = () =>
  run("2001-01-01", [
    ...[...PERSISTENT, ...PACED, ...NON_PERSISTENT, "queues-1000"].flatMap((row) => [
      cell(row, "posthorn", 1299),
      cell(row, "quorum", 100),
      cell(row, "aedes", row === "sync-1" ? 2598 : 50, { title: "A<edes" }),
    ]),
    ...UNACKNOWLEDGED.map((row) => cell(row, "posthorn", 1, { samples: [{ cpuUs: 0.75 }] })),
    ...TENFOLD.map((row) => cell(row, "posthorn", 1, { samples: [{ smallCpuUs: 2, largeCpuUs: 4, cpuGrowth: 2 }] })),
  ]);

test("a whole table writes the headline, the targets, the charts and the rows that a peer wins", () => {
  const { root, read, block } = copyOfDocs();

  expect(writeDocs(root, [wholeTable()])).toEqual([]);

  expect(block("headline", "README.md")).toMatch(
    /1,300 messages of 100 B a second\*\*, 13 times quorum, which also syncs/,
  );
  expect(block("targets")).toMatch(/100 to 1,000 queues .* 2 \|.*\*\*missed\*\*/);
  expect(block("persistent")).toContain("1,300 (1.5×)");
  expect(block("cpu")).toMatch(/Unacknowledged, 100 B.* 0\.75 /s);
  expect(block("wins").match(/^- .*/gm)).toEqual(["- One waiting producer: A<edes by 2× (no syncs)."]);
  expect(block("origin")).toContain("2001-01-01");
  expect(read("docs/charts/persistent.svg")).toContain(">A&#60;edes</text>");
});

test("part of the table writes none of it, and a later run can complete or mend it", () => {
  const { root, read, block } = copyOfDocs();
  const before = PAGES.map(read);
  const part = { ...wholeTable(), finished: TABLE_ROWS.filter((row) => row !== "sync-1") };

  expect(writeDocs(root, [part]).join()).toContain("missing: sync-1.");
  expect(PAGES.map(read)).toEqual(before);
  expect(existsSync(join(root, "docs/charts"))).toBe(false);

  writeDocs(root, [part, run("2002-02-02", [cell("sync-1", "posthorn", 777), cell("sync-1", "quorum", 7)])]);
  expect(block("targets")).toMatch(/One waiting producer .* 111× /);
  expect(block("origin")).toMatch(/2001-01-01.*2002-02-02/s);
});

test("a loss by Posthorn leaves the docs alone, and a peer's is written down", () => {
  const { root, read, block } = copyOfDocs();
  const before = PAGES.map(read);
  const failing = (setup) => {
    const results = wholeTable();
    results.cells.find((cell) => cell.setup === setup).failure = "lost: 1";
    return [results];
  };

  expect(writeDocs(root, failing("posthorn")).join()).toContain("Posthorn failed in durable-100");
  expect(PAGES.map(read)).toEqual(before);

  writeDocs(root, failing("aedes"));
  expect(block("persistent")).toMatch(/A<edes .* FAILED/);
  expect(block("origin")).toContain("durable-100, A<edes on STOMP: no figure (lost: 1)");
});

test("unpinned figures and the ramp's have places of their own", () => {
  const { root, block } = copyOfDocs();
  const pinned = block("persistent");
  const held = (setup, heldRate) => cell("ramp", setup, 1, { workload: "Persistent, 1 KB", samples: [{ heldRate }] });

  writeDocs(root, [
    run("2003-03-03", [cell("durable-100", "posthorn", 333)], { unpinned: true }),
    run("2004-04-04", [held("posthorn", 400), held("activemq6", 500)]),
  ]);

  expect(block("unpinned")).toMatch(/ 333 .*2003-03-03/s);
  expect(block("ramp")).toMatch(/ 500 \| +0\.8× .*2004-04-04/s);
  expect(block("ramp wins")).toContain("Persistent, 1 KB: activemq6 by 1.25×");
  expect(block("persistent")).toBe(pinned);
});

test("a further row replaces its own section, and the rest keep theirs", () => {
  const { root, block } = copyOfDocs();
  const sections = () => block("figures", "docs/benchmark.md").split(/^### /m).slice(1);
  const isGroups = (section) => section.includes("(`groups`)");
  const others = sections().filter((section) => !isGroups(section));
  const cells = [cell("durable-100", "posthorn", 300), cell("groups", "posthorn", 222)];

  writeDocs(root, [run("2002-02-02", cells, { finished: ["groups"] })]);

  expect(sections().find(isGroups)).toMatch(/ 222 .* 0\.74× \| met .*2002-02-02/s);
  expect(sections().filter((section) => !isGroups(section))).toEqual(others);
});
