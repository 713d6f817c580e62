import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import * as soap from "soap";
import { describe, expect, test } from "vitest";
import { scratchPath } from "../../support/scratch-directory.ts";
import { listen, serve, start } from "./support.ts";

const wsdl = join(import.meta.dirname, "quotes.wsdl");
const NAMESPACES = { 1.1: "http://schemas.xmlsoap.org/soap/envelope/", 1.2: "http://www.w3.org/2003/05/soap-envelope" };
const XML = { "content-type": "text/xml" };
const envelope = (body, { header = "", version = "1.1" } = {}) =>
  `<s:Envelope xmlns:s="${NAMESPACES[version]}" xmlns:q="urn:quotes">${header}<s:Body>${body}</s:Body></s:Envelope>`;
const service = (http, steps) => ({ from: { http: { path: "/quotes", soap: true, ...http } }, steps });
const ask = (item) => `<?xml version="1.0"?>\n<Ask xmlns="urn:quotes"><item>${item}</item></Ask>`;

describe.each(["1.1", "1.2"])("with the soap library, in version %s", (version) => {
  const forceSoap12Headers = version === "1.2";

  test("its client reads the WSDL, and gets a reply or a fault", async () => {
    const broker = await start(
      service({ wsdl, reply: true }, [
        { set: { item: ({ body }) => /item>(.*?)</.exec(body)[1] } },
        { validate: { that: "item <> 'nothing' AND soapAction = 'urn:quotes:ask'" } },
        { transform: ({ properties }) => `<Quote xmlns="urn:quotes"><price>${properties.item}: 3 €</price></Quote>` },
        { reply: true },
      ]),
    );
    const endpoint = `${broker.origin}/quotes`;
    const client = await soap.createClientAsync(`${endpoint}?wsdl`, {
      endpoint,
      forceSoap12Headers,
      disableCache: true,
    });

    const [quote, raw] = await client.AskAsync({ item: "thé" });
    expect(quote).toEqual({ price: "thé: 3 €" });
    expect(raw).toMatch(NAMESPACES[version]);

    const failure = await client.AskAsync({ item: "nothing" }).catch((error) => error);
    const { faultcode, Code } = failure.root.Envelope.Body.Fault;
    expect(forceSoap12Headers ? Code.Value : faultcode).toBe(forceSoap12Headers ? "soap:Receiver" : "soap:Server");
    expect(failure.response.status).toBe(500);
  });

  test("its server's answer is a reply, its sender's fault is final, and its own is tried again", async () => {
    const asked = [];
    const fault = (older, newer, reason) => ({
      Fault: forceSoap12Headers
        ? { "soap:Code": { "soap:Value": `soap:${newer}` }, "soap:Reason": { "soap:Text": reason }, statusCode: 500 }
        : { faultcode: `soap:${older}`, faultstring: reason, statusCode: 500 },
    });
    function Ask({ item }) {
      asked.push(item);
      if (item === "nothing") throw fault("Client", "Sender", "No such item");
      if (asked.length === 2) throw fault("Server", "Receiver", "Busy");
      return { price: `${item}: 3 €` };
    }
    const server = createServer();
    const url = `http://127.0.0.1:${await listen(server)}/quotes`;
    const options = { path: "/quotes", services: { Quotes: { Port: { Ask } } }, xml: readFileSync(wsdl, "utf8") };
    await new Promise((callback) => soap.listen(server, { ...options, forceSoap12Headers, callback }));
    const http = { url, soap: { version, action: "urn:quotes:ask" } };
    const broker = await start({ from: "queue:in", steps: [{ enrich: { from: { http } } }, { to: "queue:out" }] });

    await broker.client.queue("in").send(ask("nothing"));
    expect(await broker.deadLetter("dlq.in")).toMatch(/SOAP fault.*No such item/);
    await broker.client.queue("in").send(ask("thé"));

    expect((await broker.take("out")).body).toMatch(/^<q:Quote [^>]*><q:price>thé: 3 €<\/q:price><\/q:Quote>$/);
    expect(asked).toEqual(["nothing", "thé", "thé"]);
  });
});

test("the body's element keeps the envelope's namespaces, in whatever encoding it came", async () => {
  const broker = await start(service({}, [{ to: "queue:out" }]));
  const text = envelope("\r\n<!-- c --><q:Ask><q:item>é &amp; <![CDATA[<]]></q:item></q:Ask>\r\n");
  const utf16 = Buffer.from(`\uFEFF${text}`, "utf16le");
  const forms = [
    [`\uFEFF${text}`, "text/xml; charset=UTF-8"],
    [utf16, "text/xml; charset=utf-16"],
    [Buffer.from(utf16).swap16(), "text/xml; charset=utf-16"],
    [Buffer.from(text, "latin1"), 'text/xml; charset="ISO-8859-1"'],
    [Buffer.from(text, "latin1"), "text/xml; charset=windows-1252"],
    [Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${text}`, "latin1"), "text/xml"],
  ];

  for (const [body, type] of forms) {
    const response = await broker.post("/quotes", body, { "content-type": type });
    expect([response.status, await response.text()], type).toEqual([202, ""]);
    expect((await broker.take("out")).body).toBe(
      `<q:Ask xmlns:s="${NAMESPACES["1.1"]}" xmlns:q="urn:quotes"><q:item>é &amp; &lt;</q:item></q:Ask>`,
    );
  }
});

test("bad input gets a fault that names the cause, and nothing is stored", async () => {
  const broker = await start(service({}, [{ to: "queue:out" }]));
  const file = join(scratchPath(), "entity.txt");
  writeFileSync(file, "private");
  const growing = Array.from({ length: 9 }, (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`).join("");
  const mandatory = (more = "") => ({ header: `<s:Header><q:Seal s:mustUnderstand="1" ${more}/></s:Header>` });
  const cases = [
    ["", /Client.*it is empty/],
    ["<a><b></a>", /Client.*not XML \(line 1/],
    ["<Ask/>", /Client.*not a SOAP envelope/],
    ['<Envelope xmlns="urn:other"/>', /VersionMismatch/],
    [envelope(""), /Client.*Body is empty/],
    [envelope("<a/><b/>"), /Client.*more than one element/],
    [envelope("<a/>", mandatory()), /MustUnderstand.*Seal/],
    [envelope(`${"<a>".repeat(5000)}${"</a>".repeat(5000)}`), /Client.*depth/],
    [`<!DOCTYPE a [<!ENTITY e SYSTEM "file://${file}">]>${envelope("<a>&e;</a>")}`, /Client.*DOCTYPE/],
    [`<!DOCTYPE a [<!ENTITY e0 "a">${growing}]>${envelope("<a>&e9;</a>")}`, /Client.*amplification/],
  ];
  for (const [body, expected] of cases) {
    const response = await broker.post("/quotes", body, XML);
    expect([response.status, await response.text()]).toEqual([500, expect.stringMatching(expected)]);
  }
  const newer = await broker.post("/quotes", "<a", { "content-type": "application/soap+xml" });
  expect([newer.status, await newer.text()]).toEqual([400, expect.stringMatching("soap:Sender")]);

  await broker.post("/quotes", envelope("<taken/>", mandatory('s:actor="urn:somebody-else"')), XML);
  expect((await broker.take("out")).body).toMatch(/^<taken/);
});

test("a reply that is a fault goes out as one, and a reply that is not XML becomes one", async () => {
  const broker = await start(
    service({ reply: true }, [{ transform: ({ body }) => (body.includes("json") ? { a: 1 } : body) }, { reply: true }]),
  );
  const answerTo = async (element) => {
    const response = await broker.post("/quotes", envelope(element), XML);
    return `${response.status} ${await response.text()}`;
  };

  expect(await answerTo("<s:Fault><faultcode>q:Own</faultcode></s:Fault>")).toMatch(/^500 .*q:Own/);
  expect(await answerTo("<json/>")).toMatch(/^500 .*soap:Server.*reply cannot be sent because it is not XML/);
});

test("a fault with the status 200 is a failure, and a message's external entity is not read", async () => {
  const body = envelope("<s:Fault><faultcode>s:Client.Login</faultcode><faultstring>Who?</faultstring></s:Fault>");
  const server = await serve(() => ({ headers: XML, body }));
  const broker = await start({
    from: "queue:in",
    steps: [{ to: { http: { url: server.url, soap: { action: "a" } } } }],
  });
  const file = join(scratchPath(), "entity.txt");
  writeFileSync(file, "private");

  await broker.client.queue("in").send({ not: "XML" });
  expect(await broker.deadLetter()).toMatch("cannot go in a SOAP envelope");
  await broker.client.queue("in").send(`<!DOCTYPE a [<!ENTITY e SYSTEM "file://${file}">]><a>&e;</a>`);
  expect(await broker.deadLetter()).toMatch("Who?");

  expect(server.calls).toMatchObject([{ headers: { soapaction: '"a"' }, body: expect.not.stringMatching("private") }]);
});
