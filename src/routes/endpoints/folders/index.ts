// One way of reading a folder and one of writing to it, over three kinds of folder.
import { resolve } from "node:path";
import type {
  FtpSettings,
  ReadingSettings,
  SftpSettings,
  WritingSettings,
} from "../../../config/routes/folder-schema.ts";
import { BrokerError } from "../../../message/errors.ts";
import type { Prepare, Source, Target } from "../endpoint.ts";
import type { Place } from "./folder.ts";
import { FolderReader } from "./folder-reader.ts";
import { FolderWriter } from "./folder-writer.ts";
import { localPlace } from "./local.ts";

function endpointsAt<Where>(find: Prepare<Where, Place>) {
  return {
    async source(settings: Where & ReadingSettings, setting: string): Promise<Source> {
      const { folder, moveTo } = settings;
      if (moveTo !== undefined && resolve(folder, moveTo) === resolve(folder)) {
        throw new BrokerError("INVALID_CONFIG", `The setting ${setting}.moveTo must be another folder.`);
      }
      const place = await find(settings, setting);
      return { run: (context) => new FolderReader(place, settings, context).run() };
    },
    async target(settings: Where & WritingSettings, setting: string): Promise<Target> {
      const place = await find(settings, setting);
      return { open: (context) => new FolderWriter(place, settings, context) };
    },
  };
}

export const files = endpointsAt<{ readonly folder: string }>(({ folder }) => localPlace(folder));
export const ftp = endpointsAt<FtpSettings>(async (...given) => (await import("./ftp.ts")).ftpPlace(...given));
export const sftp = endpointsAt<SftpSettings>(async (...given) => (await import("./sftp.ts")).sftpPlace(...given));
