import { expect, test } from "vitest";
import { parseConfig } from "../../../src/config/file/parse-config.ts";
import { shown } from "../../../src/config/secrets.ts";
import { SECRET } from "./support.ts";

const from = (http, name = "r") => `  ${name}: { from: { http: { ${http} } }, steps: [{ to: out }] }\n`;
const step = (written, source = "queue:in") => `  s: { from: "${source}", steps: [{ ${written} }, { to: out }] }\n`;
const to = (http) => step(`to: { http: { ${http} } }`);
const HUB = "{ websub: { path: /a, allow: 'https://a.example' } }";

test.each([
  ["a path of the broker's", from("path: /api/v1/orders"), 2, "is the broker's own"],
  ["a path with no slash", from("path: orders"), 2, "must be a path such as"],
  ["a path that two routes have", from("path: /a") + from("path: /a", "s"), 3, 'the route "r" serves already'],
  ["a hub on another route's path", from("path: /a") + step(`to: ${HUB}`, "topic:t"), 3, "serves already"],
  [
    "a path in two virtual hosts",
    `${from("path: /a")}vhosts:\n  v:\n    routes:\n    ${from("path: /a")}`,
    6,
    "already",
  ],
  ["a hub for a queue", step(`to: ${HUB}`), 2, "whose from is a topic"],
  ["a hub under enrich", step(`enrich: { from: ${HUB} }`, "topic:t"), 2, "gives no reply"],
  ["a user from a header", from("path: /a, properties: { JMSXUserID: { header: X } }"), 2, "checked login"],
  ["a short secret", from("path: /a, signature: { secret: short }"), 2, "at least 24 bytes"],
  ["a signature with no secret", from("path: /a, signature: {}"), 2, "secret"],
  ["a computed URL with no allow-list", to("url: { property: u }"), 2, "needs allow"],
  ["a URL with no scheme", to("url: shop.example/in"), 2, "starts with http"],
  ["a star in a path", to("url: { property: u }, allow: 'https://a.example/*'"), 2, "may have * only"],
  ["a framing header", to("url: 'https://a.example', headers: { Content-Length: 1 }"), 2, "only the broker sets"],
  ["an unknown SOAP version", to("url: 'https://a.example', soap: { version: 2 }"), 2, "1.1 or 1.2"],
])("%s is caught, with its line", (_case, routes, line, cause) => {
  const check = () => parseConfig(`routes:\n${routes}`, "posthorn.yaml", {});

  expect(check).toThrow(`posthorn.yaml:${line}: `);
  expect(check).toThrow(cause);
});

test("no secret is shown, however deep its step is", () => {
  const signature = { secret: [SECRET] };
  const http = {
    url: "https://a.example/t0ken",
    headers: { "X-Key": "t0ken" },
    user: "ann",
    password: "t0ken",
    signature,
  };
  const steps = [{ to: { http } }, { choice: [{ otherwise: [{ enrich: { from: { http } } }] }] }];

  const text = JSON.stringify(shown({ routes: { r: { from: { http: { path: "/a", signature } }, steps } } }));

  expect(text).toMatch("ann");
  expect(text).not.toMatch(/t0ken|whsec/);
});
