// A STOMP queue that stands in for `posthorn start`, and does to each queue's fifth message what MOCK_FAULT names.
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";

const option = (name) => process.argv[process.argv.indexOf(name) + 1];
const queues = new Map();

const FAULTS = {
  lose: () => [],
  duplicate: (body) => [body, body],
  damage: (body) => [`${body.slice(0, -1)}!`],
  reorder(body, queue) {
    queue.held.push(body);
    return [];
  },
  misroute(body, queue) {
    const other = [...queues.values()].findLast((candidate) => candidate !== queue);
    deliver(other, body);
    return [];
  },
  crash: () => process.exit(3),
};

function deliver(queue, body) {
  queue.consumer.write(`MESSAGE\nack:1\ncontent-length:${body.length}\n\n${body}\0`, "latin1");
}

function send(destination, body) {
  const queue = queues.get(destination);
  const fault = ++queue.count === 5 && FAULTS[process.env.MOCK_FAULT];
  for (const copy of fault ? fault(body, queue) : [body, ...queue.held.splice(0)]) deliver(queue, copy);
}

function handle(socket, command, headers, body) {
  if (command === "CONNECT") socket.write("CONNECTED\nversion:1.2\n\n\0");
  if (command === "SUBSCRIBE") queues.set(headers.destination, { consumer: socket, count: 0, held: [] });
  if (command === "SEND") send(headers.destination, body);
  if (!headers.receipt) return;
  const confirm = () => socket.write(`RECEIPT\nreceipt-id:${headers.receipt}\n\n\0`);
  if (command === "SEND" && process.env.MOCK_CONFIRM_MS) setTimeout(confirm, Number(process.env.MOCK_CONFIRM_MS));
  else confirm();
}

function serve(socket) {
  let input = "";
  socket.setEncoding("latin1").on("error", () => socket.destroy());
  socket.on("data", (chunk) => {
    input += chunk;
    if (input.startsWith("AMQP")) return socket.end("AMQP");
    for (let head = input.indexOf("\n\n"); head >= 0; head = input.indexOf("\n\n")) {
      const [command, ...lines] = input.slice(0, head).split("\n");
      const headers = Object.fromEntries(lines.map((line) => line.split(":")));
      const end = head + 2 + Number(headers["content-length"] ?? 0);
      if (input.length <= end) break;
      handle(socket, command, headers, input.slice(head + 2, end));
      input = input.slice(end + 1);
    }
  });
}

writeFileSync(process.env.MOCK_REPORT, JSON.stringify({ pid: process.pid, data: option("--data") }));
createServer({ noDelay: true }, serve).listen(Number(option("--port")), "127.0.0.1");
