import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const LIBRARIES =
  "jsonata csv-parse @exodus/bytes libxml2-wasm xpath saxon-js pg basic-ftp ssh2 imapflow nodemailer picomatch".split(
    " ",
  );

/** Those of which the broker's thread has compiled a file, by `import` or by `require`. */
async function librariesLoadedWith(routes) {
  const program = `
    import { Session } from "node:inspector";
    import { startBroker } from "posthorn";
    const broker = await startBroker(${JSON.stringify({ store: "memory", listen: [{ port: 0 }], routes })});
    await fetch("http://127.0.0.1:" + broker.port + "/api/v1/routes");
    await broker.close();
    const session = new Session();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => console.log(params.url));
    session.post("Debugger.enable");`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", program]);
  return LIBRARIES.filter((name) => stdout.includes(`/node_modules/${name}/`));
}

test("a broker loads only the libraries that its routes need, and with no routes none", async () => {
  const mail = { smtp: { url: "smtp://127.0.0.1:9", from: "a@example.com", to: "b@example.com", subject: "s" } };

  const loaded = await Promise.all([undefined, { r: { from: "in", steps: [{ to: mail }] } }].map(librariesLoadedWith));

  expect(loaded).toEqual([[], ["nodemailer", "picomatch"]]);
});
