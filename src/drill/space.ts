import type { Disk } from "../store/disk/disk.ts";
import { blobName, numbersAmong, segmentName } from "../store/log/files/names.ts";
import { Violation } from "./ledger/change.ts";
import type { Copy } from "./ledger/copy.ts";
import type { Ledger } from "./ledger/ledger.ts";

/** For garbage that is not worth copying for, spare files, and the definitions of queues. */
const SLACK_SEGMENTS = 6;
const SLACK_BYTES = 12 * 1024;
/** A segment ends only with a page. */
const OVERRUN_BYTES = 4096;
const RECORD_OVERHEAD_BYTES = 150;

/** Every file beside the journal has to be the large body of a message. */
export async function checkBlobs(disk: Disk, copies: readonly Copy[]): Promise<void> {
  const needed = new Set(copies.map((copy) => copy.content.largeBodyId));
  const stray = numbersAmong(await disk.list(), blobName).find((id) => !needed.has(id));
  if (stray !== undefined) throw new Violation(`${blobName(stray)} was left behind`);
}

/** The journal of a broker that is at rest may take twice its live data, and a constant. */
export async function checkSpace(disk: Disk, ledger: Ledger, segmentBytes: number): Promise<void> {
  const liveBytes = ledger.keptSizes.reduce((sum, sizeBytes) => sum + sizeBytes + RECORD_OVERHEAD_BYTES, 0);
  await checkBlobs(
    disk,
    ledger.copies.filter((copy) => copy.isExpected),
  );
  let usedBytes = 0;
  for (const sequence of numbersAmong(await disk.list(), segmentName)) {
    await using file = await disk.open(segmentName(sequence), "read");
    // A file that came from the reserve is many times the size of these segments, and mostly unused.
    usedBytes += Math.min(await file.size(), segmentBytes + OVERRUN_BYTES);
  }
  if (usedBytes > 2 * liveBytes + SLACK_SEGMENTS * segmentBytes + SLACK_BYTES) {
    throw new Violation(`the journal still takes ${usedBytes} bytes for ${liveBytes} bytes of live data`);
  }
}
