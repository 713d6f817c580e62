import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** Stands before a server, and cuts a connection at the first piece, in either direction, of which `cutsAt` holds. */
export async function startRelay(url, cutsAt) {
  const { protocol, port } = new URL(url);
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(port), host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (piece) => (cutsAt(piece) ? from.destroy() : to.write(piece)));
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  return `${protocol}//127.0.0.1:${relay.address().port}`;
}

export function onceAt(holds) {
  const cutsAt = (piece) => {
    if (cutsAt.hasCut || !holds(piece)) return false;
    cutsAt.hasCut = true;
    return true;
  };
  return cutsAt;
}

export function onceAfter(bytes) {
  let passed = 0;
  return onceAt((piece) => {
    passed += piece.length;
    return passed > bytes;
  });
}
