import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answerProblem } from "../../src/http/answers.ts";
import { ConsoleFiles } from "../../src/http/console-files.ts";
import { http } from "../admin/support.ts";
import { scratchPath } from "../support/scratch-directory.ts";

const SCRIPT = "console.log('é');\n".repeat(1000);

function build(folder: string) {
  mkdirSync(join(folder, "assets"));
  writeFileSync(join(folder, "index.html"), "<!doctype html>");
  writeFileSync(join(folder, "assets/main-1a2b.js"), SCRIPT);
  return folder;
}

async function serve(folder: string) {
  const files = new ConsoleFiles(folder);
  const server = createServer((request, response) => {
    files.serve(request.url, request, response).catch((error) => answerProblem(response, error));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { port: server.address().port };
}

test("the page is checked at each visit, under a policy that lets nothing in from elsewhere", async () => {
  const { headers, body } = await http(await serve(build(scratchPath())), "GET /");

  expect(body).toBe("<!doctype html>");
  expect(headers).toMatchObject({ "content-type": "text/html; charset=utf-8", "cache-control": "no-cache" });
  expect(headers["content-security-policy"]).toMatch(/^default-src 'self';.*frame-ancestors 'none'/);
});

test("an asset is cached for good, and compressed for those who accept that", async () => {
  const server = await serve(build(scratchPath()));

  const compressed = await fetch(`http://127.0.0.1:${server.port}/assets/main-1a2b.js`);
  const plain = await http(server, "GET /assets/main-1a2b.js", { headers: { "accept-encoding": "gzip;q=0" } });

  expect(await compressed.text()).toBe(SCRIPT);
  expect(Number(compressed.headers.get("content-length"))).toBeLessThan(SCRIPT.length / 10);
  expect(plain.body).toBe(SCRIPT);
  expect(plain.headers["content-type"]).toBe("text/javascript; charset=utf-8");
  expect(plain.headers["cache-control"]).toContain("immutable");
});

test.each(["../secret", "..%2fsecret", "%2e%2e/secret", "..\\secret", "link", "", "%00"])(
  "/assets/%s leads nowhere",
  async (name) => {
    const folder = build(scratchPath());
    writeFileSync(join(folder, "secret"), "hidden");
    symlinkSync(join(folder, "secret"), join(folder, "assets/link"));

    expect(await http(await serve(folder), `GET /assets/${name}`)).toMatchObject({ status: 404 });
  },
);

test("a console that is not built says so, is served once it is, and outlasts its folder", async () => {
  const folder = scratchPath();
  const server = await serve(folder);
  expect((await http(server, "GET /")).body.detail).toContain("npm run build");

  build(folder);
  expect((await http(server, "GET /")).status).toBe(200);

  rmSync(join(folder, "assets"), { recursive: true });
  expect((await http(server, "GET /assets/main-1a2b.js")).body).toBe(SCRIPT);
});
