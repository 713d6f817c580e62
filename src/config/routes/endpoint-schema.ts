// The outside world, as a route's `from` and `to` name it. src/routes/endpoints/index.ts has the code for each.
import * as z from "zod";
import { faultInEnd, faultInTemplate } from "../destination-names.ts";
import { checkedBy, section } from "../fields.ts";
import { exactlyOneOf } from "./expression-schema.ts";
import { filesSource, filesTarget, ftpSource, ftpTarget, sftpSource, sftpTarget } from "./folder-schema.ts";
import { httpSource, httpTarget, websubTarget } from "./http-schema.ts";
import { imapSource, smtpTarget } from "./mail-schema.ts";
import { postgresSource, postgresTarget } from "./postgres-schema.ts";
import { timerSource } from "./timer-schema.ts";

const SOURCES = {
  http: httpSource.optional(),
  files: filesSource.optional(),
  ftp: ftpSource.optional(),
  sftp: sftpSource.optional(),
  imap: imapSource.optional(),
  postgres: postgresSource.optional(),
  timer: timerSource.optional(),
};

const TARGETS = {
  http: httpTarget.optional(),
  postgres: postgresTarget.optional(),
  websub: websubTarget.optional(),
  files: filesTarget.optional(),
  ftp: ftpTarget.optional(),
  sftp: sftpTarget.optional(),
  smtp: smtpTarget.optional(),
};

export const destination = checkedBy((written) => faultInTemplate(written, "queue"));
export const pattern = checkedBy(faultInEnd);

const outsideSource = section(SOURCES).check(exactlyOneOf(Object.keys(SOURCES)));
const outsideTarget = section(TARGETS).check(exactlyOneOf(Object.keys(TARGETS)));

export const source = z
  .union(
    [pattern, outsideSource],
    `must be a destination, or have one of these under it: ${Object.keys(SOURCES).join(", ")}`,
  )
  .meta({ id: "RouteSource" });

export const target = z
  .union(
    [destination, outsideTarget],
    `must be a destination, or have one of these under it: ${Object.keys(TARGETS).join(", ")}`,
  )
  .meta({ id: "RouteTarget" });

export type OutsideSource = z.output<typeof outsideSource>;
export type OutsideTarget = z.output<typeof outsideTarget>;
export type Target = z.output<typeof target>;
