import { connect } from "node:net";
import { type IStompSocket, Client as Stomp, type StompHeaders, StompSocketState } from "@stomp/stompjs";
import { WebSocket } from "ws";
import { type Client, HOST, type Place } from "./client.ts";

type Transport = (port: number) => IStompSocket & { terminate(): void };

export const overWebSocket: Transport = (port) =>
  new WebSocket(`ws://${HOST}:${port}`, "v12.stomp") as unknown as ReturnType<Transport>;

/** stompjs knows only WebSockets, so this gives a TCP socket their shape. */
export const overTcp: Transport = (port) => {
  const socket = connect({ host: HOST, port, noDelay: true });
  const shaped: ReturnType<Transport> = {
    url: `tcp://${HOST}:${port}`,
    onopen: null,
    onmessage: null,
    onerror: null,
    onclose: null,
    get readyState() {
      return socket.writable ? StompSocketState.OPEN : StompSocketState.CLOSED;
    },
    send: (data) => socket.write(typeof data === "string" ? data : Buffer.from(data as ArrayBuffer)),
    close: () => socket.end(),
    terminate: () => socket.destroy(),
  };
  socket.on("connect", () => shaped.onopen?.());
  socket.on("data", (data) => shaped.onmessage?.({ data }));
  socket.on("error", (error) => shaped.onerror?.(error));
  socket.on("close", () => shaped.onclose?.({}));
  return shaped;
};

async function open(transport: Transport, { port, kind, name, onBreak, onSocket }: Place) {
  const socket = transport(port);
  onSocket(() => socket.terminate());
  const stomp = new Stomp({
    webSocketFactory: () => socket,
    reconnectDelay: 0,
    onStompError: ({ headers }) => onBreak(headers.message),
    onWebSocketClose: () => onBreak("The connection ended"),
  });
  await new Promise((resolve) => {
    stomp.onConnect = resolve;
    stomp.activate();
  });
  let receipts = 0;
  return {
    stomp,
    destination: `/${kind}/${name}`,
    /** Resolves with the receipt for the frame that `write` sends with these headers. */
    withReceipt: (write: (headers: StompHeaders) => void) =>
      new Promise<void>((resolve) => {
        const receipt = `r${++receipts}`;
        stomp.watchForReceipt(receipt, () => resolve());
        write({ receipt });
      }),
    close: () => stomp.deactivate(),
  };
}

export const stomp = (transport: Transport): Client => ({
  async produce(place) {
    const { stomp, destination, withReceipt, close } = await open(transport, place);
    const marks = { persistent: String(place.persistent), "amq-msg-type": "bytes" };
    const publish = (binaryBody: Buffer, headers: StompHeaders) =>
      stomp.publish({ destination, binaryBody, headers: { ...marks, ...headers } });
    return {
      send: (body) => withReceipt((headers) => publish(body, headers)),
      async transact(bodies, end) {
        const { id: transaction } = stomp.begin();
        for (const body of bodies) publish(body, { transaction });
        // stompjs's own `commit` and `abort` cannot ask for a receipt.
        const command = end === "commit" ? "COMMIT" : "ABORT";
        await withReceipt(({ receipt }) => {
          stomp.webSocket?.send(`${command}\ntransaction:${transaction}\nreceipt:${receipt}\n\n\0`);
        });
      },
      close,
    };
  },

  async consume(source, take) {
    const { stomp, destination, withReceipt, close } = await open(transport, source);
    const settings: StompHeaders = { ack: "client-individual", "prefetch-count": "50" };
    if (source.kind === "topic") settings["durable-subscription-name"] = source.subscription;
    await withReceipt((headers) => {
      stomp.subscribe(
        destination,
        (message) => {
          const verdict = take(Buffer.from(message.binaryBody));
          if (verdict === "accept") message.ack();
          if (verdict === "retry") message.nack();
        },
        { ...settings, ...headers },
      );
    });
    return { close };
  },
});
