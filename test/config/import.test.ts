import { readFileSync } from "node:fs";
import amqp from "amqplib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/file/parse-config.ts";
import { readExpression } from "../../src/config/rabbitmq/expression.ts";
import { importDefinitions } from "../../src/config/rabbitmq/import.ts";
import { covers } from "../../src/security/permissions.ts";
import { http } from "../admin/support.ts";
import { runProgram, startTestBroker } from "../support/index.ts";

const SAMPLE = "test/config/rabbitmq-definitions.json";
// The sample's hash for it is the worked example in RabbitMQ's guide to passwords.
const ROOT = { authorization: `Basic ${btoa("root:test12")}` };

function configOf(definitions) {
  return parseConfig(importDefinitions(JSON.stringify(definitions), "file").yaml, "result", {});
}

function rulesFor(configure, write, read, more = {}) {
  const definitions = { users: [{ name: "u" }], permissions: [{ user: "u", configure, write, read }], ...more };
  return Object.fromEntries((configOf(definitions).permissions ?? []).map(({ allow, on }) => [allow, on]));
}

test("the command prints a configuration, and lists on standard error what is not in it", async () => {
  const { status, stdout, stderr } = await runProgram(["config", "import", SAMPLE]);

  expect(status).toBe(0);
  expect(Object.keys(parseConfig(stdout, "result", {}).users)).toEqual(["root", "shop", "old"]);
  for (const name of ["guest", "old", "monitoring", "to-lyon", "ha-mode", "events", "dice", "audit-eu"]) {
    expect(stderr).toContain(`"${name}"`);
  }
  expect(stdout + stderr).not.toContain("shovel-secret");
});

test("a broker runs on the result: users keep their passwords and their limits, and messages their ways", async () => {
  await using broker = await startTestBroker(configOf(JSON.parse(readFileSync(SAMPLE, "utf8"))));
  const logIn = (login) => amqp.connect(`amqp://${login}@127.0.0.1:${broker.port}`);
  const ask = async (line, headers = ROOT) => (await http(broker, line, { headers })).body;
  await expect(logIn("shop:wrong")).rejects.toThrow();
  const shop = await logIn("shop:shop-secret");
  const channel = await shop.createConfirmChannel();

  channel.publish("shop", "paid.eu", Buffer.from("1"));
  await channel.waitForConfirms();
  expect(await channel.get("orders.paid")).toBeTruthy();
  await shop.close();

  const asShop = { authorization: `Basic ${btoa("shop:shop-secret")}` };
  expect(await ask("POST topics/shop.news/messages", asShop)).toHaveProperty("id");
  expect((await ask("POST topics/root.news/messages", asShop)).status).toBe(403);
  expect((await ask("POST queues/orders.paid/messages", asShop)).status).toBe(403);
  const deadLetter = "topic:$exchange.shop.dead";
  expect((await ask("GET queues/orders.paid")).policy).toMatchObject({ ttl: 60_000, maxDeliveries: 4, deadLetter });
  await ask("PUT queues/orders.bulk.new");
  expect((await ask("GET queues/orders.bulk.new")).policy).toMatchObject({ ttl: "unlimited", maxMessages: 10 });
  expect((await ask("GET config")).config.vhosts.café.bindings).toMatchObject([{ key: "$".concat("{HOME}") }]);
});

test("patterns match only what the expression does, and all of it where they claim to", () => {
  const pieces = ["a", "b", "\\.", "\\.", ".", ".*", ".+", "^", "$", "|", "(a|b\\.)", "(?!a)", "?", "*", "[ab]", "[.]"];
  const expressions = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(""));
  const names = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "."), minLength: 1, maxLength: 5 }), {
    minLength: 20,
  });
  let matched = 0;

  fc.assert(
    fc.property(expressions, names, (written, tried) => {
      const { patterns, isExact } = readExpression(written);
      for (const name of tried) {
        const isCovered = patterns.some((pattern) => covers(pattern, name.split(".")));
        if (isCovered) matched++;
        if (isCovered || isExact) expect(new RegExp(written).test(name), `${written} on ${name}`).toBe(isCovered);
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(matched).toBeGreaterThan(1000);
});

test("no rule grants more than the original", () => {
  const exchanges = ["logs", "queue:x", "{user}"].map((name) => ({ name, type: "topic" }));
  const narrowed = { exchanges, topic_permissions: [{ user: "u", exchange: "logs", write: "^a$", read: ".*" }] };

  expect(rulesFor("", "^jobs$", "")).toEqual({ send: ["exchange:jobs"] });
  expect(rulesFor("", "^amq\\.default$", "").send).toContain("queue:#");
  expect(rulesFor("^app\\.", "^app\\.", "^app\\.").send).toEqual(["queue:app.*.#", "exchange:app.*.#"]);
  expect(rulesFor("", "", "\\Alogs\\z|(?i)x", { exchanges })).toEqual({});
  expect(rulesFor("", "^(queue:x|\\{user\\})$", "", { exchanges })).toEqual({});
  expect(rulesFor(".*", ".*", ".*", narrowed).send.join()).not.toMatch(/exchange:(logs|#)|^#/);
  expect(configOf({ users: [{ name: "guest" }] }).authentication).toEqual({ order: ["users"] });
});

test.each([
  ['{"users": [{"password": "my-secret" "x"}]}', /file:1: This is not valid JSON/],
  ['{"name": "a package"}', /not RabbitMQ's definitions/],
  ['{"users": [{"name": "u", "limits": {"max-connections": "n/a"}}]}', /users\[0\]\.limits/],
  ['{"queues": [{"name": 7}]}', /queues\[0\]\.name/],
])("%s is refused with its cause", (text, cause) => {
  expect(() => importDefinitions(text, "file")).toThrow(cause);
});
