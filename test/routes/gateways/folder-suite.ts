import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bodies } from "../../client/support.ts";
import { causeIn, DEAD, lastErrorOf, namesIn, startFrom, startTo } from "./support.ts";

export const AT_ONCE = { every: "20ms", unchangedFor: 0 };
const named = (name) => ({ properties: { name } });

/** As a careful sender does it. */
export function put(folder, name, content) {
  writeFileSync(join(folder, ".uploading"), content);
  renameSync(join(folder, ".uploading"), join(folder, name));
}

/** What every kind of folder does. `make` gives a new one: its path on this machine, and the settings that reach it. */
export function folderSuite(kind, make) {
  const prepare = () => {
    const { path, settings } = make();
    return {
      path,
      reading: (more = {}, config = {}) => startFrom({ [kind]: { ...settings, ...AT_ONCE, ...more } }, config),
      writing: (more = {}, route = {}) => startTo({ [kind]: { ...settings, ...more } }, route),
    };
  };

  test("files come in as they were saved, by name, and all else is passed over", async () => {
    const { path, reading } = prepare();
    const large = randomBytes(3_000_000);
    const latin = Buffer.from("café;1\r\n", "latin1");
    const taken = { "A ü.CSV": "\uFEFFa,b\r\n", "b.csv": latin, "c.dat": large, "d.csv": "" };
    const passedOver = [".hidden.csv", "notes.txt", "up.csv.part", "~$lock.csv"];
    for (const [name, content] of Object.entries(taken)) put(path, name, content);
    for (const name of passedOver) put(path, name, "no");
    mkdirSync(join(path, "folder.csv"));
    symlinkSync("notes.txt", join(path, "link.csv"));

    const rig = await reading({ match: ["*.csv", "*.dat", "*.part"] });

    const messages = await rig.take(4);
    expect(messages.map(({ properties }) => properties["x-file-name"])).toEqual(Object.keys(taken));
    expect(messages[0]).toMatchObject({ body: "\uFEFFa,b\r\n", contentType: "text/csv" });
    expect(Buffer.from(messages[1].body)).toEqual(latin);
    expect(large.equals(messages[2].body)).toBe(true);
    await expect.poll(() => namesIn(join(path, "done"))).toEqual(Object.keys(taken));
    expect(namesIn(path)).toEqual([...passedOver, "done", "folder.csv", "link.csv"].sort());
    expect((await rig.status()).lastError).toBeFalsy();
  });

  test("a name that comes again overwrites nothing in the done folder", async () => {
    const { path, reading } = prepare();
    const done = join(path, "old");
    const rig = await reading({ moveTo: "old" });

    for (const count of [1, 2, 3]) {
      put(path, "orders.txt", "x".repeat(count));
      await expect.poll(() => namesIn(done).length).toBe(count);
    }

    expect(bodies(await rig.take(3))).toEqual(["x", "xx", "xxx"]);
    expect(
      namesIn(done)
        .map((name) => readFileSync(join(done, name), "utf8"))
        .sort(),
    ).toEqual(["x", "xx", "xxx"]);
  });

  test("a file waits for its marker, and both are deleted", async () => {
    const { path, reading } = prepare();
    for (const name of ["a.txt", "b.txt", "b.txt.ok"]) put(path, name, name);

    const rig = await reading({ marker: ".ok", delete: true });

    await expect.poll(() => namesIn(path)).toEqual(["a.txt"]);
    expect(bodies(await rig.take(1))).toEqual(["b.txt"]);
  });

  test("a file that is stored and not yet moved makes no double after a crash", async () => {
    const { path, reading } = prepare();
    put(path, "a.txt", "once");
    put(path, "done", "in the way");
    const rig = await reading({ match: "*.txt" });
    await expect.poll(lastErrorOf(rig)).toContain("Its message is stored, but it cannot be cleared away");

    await rig.crash();
    rmSync(join(path, "done"));

    await expect.poll(() => namesIn(path)).toEqual(["done"]);
    put(path, "b.txt", "next");
    expect(bodies(await rig.take(2))).toEqual(["once", "next"]);
  });

  test("a file that cannot be taken holds up no other, and the route says why until it has gone", async () => {
    const { path, reading } = prepare();
    put(path, "a.txt", "x".repeat(100_000));
    put(path, "b.txt", "small");

    const rig = await reading({}, { limits: { messageSize: "64KiB" } });

    expect(bodies(await rig.take(1))).toEqual(["small"]);
    expect(await rig.status()).toMatchObject({ state: "troubled" });
    expect(await lastErrorOf(rig)()).toMatch(/"a.txt" stays in .*100000 bytes, and limits.messageSize allows 65536/);
    rmSync(join(path, "a.txt"));
    await expect.poll(rig.status).toMatchObject({ state: "running" });
  });

  test("messages go out whole, named by their ids and types", async () => {
    const { path, writing } = prepare();
    const large = randomBytes(3_000_000);
    const rig = await writing();

    for (const body of [{ id: 1 }, "", large]) await rig.send(body);

    await expect
      .poll(() =>
        namesIn(path)
          .map((name) => name.split(".")[1])
          .sort(),
      )
      .toEqual(["bin", "json", "txt"]);
    const read = (ending) =>
      readFileSync(
        join(
          path,
          namesIn(path).find((name) => name.endsWith(ending)),
        ),
      );
    expect([String(read(".json")), String(read(".txt"))]).toEqual(['{"id":1}', ""]);
    expect(large.equals(read(".bin"))).toBe(true);
  });

  test.each([
    ["keep-both", ["first", "second"]],
    ["replace", ["second"]],
    ["fail", ["first"]],
  ])("with ifExists: %s, a name that is taken leaves %j", async (ifExists, left) => {
    const { path, writing } = prepare();
    put(path, "é 1.txt", "first");
    const rig = await writing({ name: { property: "name" }, ifExists }, { maxDeliveries: 1 });

    await rig.send("second", named("é 1.txt"));
    await rig.send("end", named("end.txt"));

    await expect.poll(() => namesIn(path)).toContain("end.txt");
    const contents = namesIn(path).map((name) => readFileSync(join(path, name), "utf8"));
    expect(contents.sort()).toEqual(["end", ...left]);
    if (ifExists === "fail") expect(causeIn((await rig.take(1, DEAD))[0])).toContain("there already");
  });

  test("a name from a message is never a path or a command", async () => {
    const { path, writing } = prepare();
    put(path, "keep.txt", "kept");
    mkdirSync(join(path, "sub"));
    const names = [
      "sub/../a",
      "sub/a",
      "sub\\a",
      "..",
      ".profile",
      "~a",
      "C:a",
      "a\r\nDELE keep.txt",
      "",
      "é".repeat(101),
    ];
    const rig = await writing({ name: { property: "name" } });

    for (const name of names) await rig.send("x", named(name));
    await rig.send("has no name");

    for (const dead of await rig.take(names.length + 1, DEAD)) expect(causeIn(dead)).toContain("file's name");
    expect([namesIn(path), namesIn(join(path, "sub"))]).toEqual([["keep.txt", "sub"], []]);
  });
}
