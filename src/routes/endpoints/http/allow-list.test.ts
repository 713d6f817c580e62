import { expect, test } from "vitest";
import { allowList } from "./allow-list.ts";

const isAllowed = allowList(["https://*.shops.example/hooks/", "http://API.example:80"]);

test.each([
  ["https://a.b.shops.example/hooks/1?x=..", true],
  ["https://A.shops.example:443/hooks/", true],
  ["http://api.example/any/thing", true],
  ["https://shops.example/hooks/", false],
  ["https://myshops.example/hooks/", false],
  ["https://a.shops.example.other.example/hooks/", false],
  ["http://a.shops.example/hooks/", false],
  ["https://a.shops.example:8443/hooks/", false],
  ["https://a.shops.example/hooks/..%5Cadmin", false],
  ["http://ann@api.example/", false],
])("%s is allowed: %s", (url, expected) => {
  expect(isAllowed(new URL(url))).toBe(expected);
});
