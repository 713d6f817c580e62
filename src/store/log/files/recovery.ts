import type { Logger } from "../../../core/logger.ts";
import type { Disk } from "../../disk/disk.ts";
import type { Visit } from "../log.ts";
import { damaged } from "./errors.ts";
import { FILE_HEADER_BYTES } from "./file-header.ts";
import { segmentName } from "./names.ts";
import { Scanner } from "./scanner.ts";
import { offsetOf, positionOf, type Segment } from "./segment.ts";
import { settle } from "./settle.ts";
import { type Survey, survey } from "./survey.ts";

const PROGRESS_EVERY_BYTES = 256 * 2 ** 20;

/** Shows every batch, and leaves the directory holding just those, durably. Nothing is changed until all are checked. */
export async function recover(disk: Disk, logger: Logger, visit: Visit): Promise<Survey> {
  const scanner = new Scanner();
  const found = await survey(disk, scanner);
  const start = found.segments[0]?.start ?? 0;
  const totalBytes = (found.segments.at(-1)?.end ?? 0) - start;
  let reportedBytes = 0;
  for (const segment of found.segments) {
    const readBytes = segment.start - start;
    if (readBytes - reportedBytes >= PROGRESS_EVERY_BYTES) {
      logger.info("Reading the journal", { readBytes, totalBytes });
      reportedBytes = readBytes;
    }
    await replay(disk, scanner, segment, visit);
  }
  await settle(disk, logger, scanner, found);
  return found;
}

async function replay(disk: Disk, scanner: Scanner, segment: Segment, visit: Visit): Promise<void> {
  const name = segmentName(segment.sequence);
  const limit = positionOf(segment, segment.end);
  await using file = await disk.open(name, "read");
  const last = await scanner.scanBatches(file, segment.salt, limit, (batch, position) =>
    visit(batch, offsetOf(segment, position), position === FILE_HEADER_BYTES && !segment.continues),
  );
  const end = last?.end ?? FILE_HEADER_BYTES;
  if (end < limit) {
    throw damaged(
      disk,
      name,
      end,
      "the batch there is cut short or fails its checksum, and the journal goes on after it",
    );
  }
}
