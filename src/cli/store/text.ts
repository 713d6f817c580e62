import { join } from "node:path";
import { counted } from "../../admin/words/phrases.ts";
import type { CheckReport } from "../../store/tools/check.ts";
import type { Summary } from "../../store/tools/contents.ts";
import type { Damage, MessageMark, TornTail } from "../../store/tools/damage.ts";
import type { RepairReport } from "../../store/tools/repair.ts";

export function describeSummary({ queues, subscriptions, messages, largeBodies }: Summary): string {
  const owners = `${counted(queues, "queue")}, ${counted(subscriptions, "durable subscription")}`;
  const bodies = largeBodies > 0 ? ` (with ${counted(largeBodies, "large body", "large bodies")})` : "";
  return `${owners} and ${counted(messages, "message")}${bodies}`;
}

export function describeCheck(report: CheckReport, directory: string): string[] {
  const read = `Read ${counted(report.batches, "sound batch", "sound batches")} (${counted(report.bytes, "byte")})`;
  return [
    ...report.damage.flatMap((damage) => describeDamage(damage, directory)),
    ...report.tornTails.map((tail) => describeTornTail(tail, directory)),
    `${read}, which hold ${describeSummary(report.summary)}.`,
    ...(report.damage.length === 0 ? ["There is no damage."] : []),
  ];
}

export function describeRepair(report: RepairReport, directory: string): string[] {
  const { damage, setAside } = report;
  const lines = report.resumed
    ? ["Finished a run that was interrupted. A repair's report is in its damaged-* directory."]
    : [];
  if (setAside === undefined) return [...lines, ...describeCheck(report, directory), "There is nothing to repair."];

  lines.push(...damage.flatMap((each) => describeDamage(each, directory)));
  for (const owner of report.rehomed) {
    const home = owner.type === "queue" ? owner.destination : `their ${owner.type} queue`;
    lines.push(
      `The definition of a queue was lost. What it held, ${counted(owner.messages, "message")}, is in ${home}.`,
    );
  }
  if (damage.some(({ batches, message }) => batches !== 0 && message === undefined)) {
    lines.push(
      "What was lost may have held acknowledgements, so messages that were acknowledged may be delivered again.",
      "Queues and subscriptions that were made or deleted in it may be gone or back.",
    );
  }
  return [
    ...lines,
    `Set aside ${counted(setAside.files.length, "file")}, with this report, in ${setAside.directory}.`,
    `Kept ${describeSummary(report.summary)}. The broker can be started.`,
  ];
}

function describeDamage(damage: Damage, directory: string): string[] {
  const heading = `${join(directory, damage.file)} is damaged at offset ${damage.offset}: ${damage.problem}.`;
  return [heading, ...describeLoss(damage).map((line) => `  ${line}`)];
}

function describeLoss({ bytes, batches, before, after, message, dropped }: Damage): string[] {
  if (message) return [`Lost: ${describeMessage(message)}, whose body this is.`];
  if (batches === 0) return ["No batch is lost there."];
  const size = bytes === undefined ? "" : ` (${counted(bytes, "byte")})`;
  const lines = [
    `Lost: ${batches === undefined ? "an unknown number of batches" : counted(batches, "batch", "batches")}${size}.`,
    `Last message before it: ${before ? describeMessage(before) : "none"}.`,
    `First message after it: ${after ? describeMessage(after) : "none"}.`,
  ];
  if (dropped === undefined) return lines;
  const { first, last } = dropped;
  const ids = first && last ? ` (ids ${first.id} to ${last.id})` : "";
  const extent = `${counted(dropped.batches, "batch", "batches")} with ${counted(dropped.messages, "message")}${ids}`;
  return [...lines, `Also lost, because a transaction counts whole or not at all: ${extent}.`];
}

function describeMessage({ id, destination, receivedAt }: MessageMark): string {
  return `message ${id} for ${destination}, received at ${receivedAt}`;
}

function describeTornTail({ file, offset, bytes }: TornTail, directory: string): string {
  const place = `${join(directory, file)} has a torn tail of ${counted(bytes, "byte")} at offset ${offset}`;
  return `${place}. That is harmless: it is a write that did not finish, and the next start cuts it.`;
}
