// Folders: on this machine, and on FTP and SFTP servers.
import * as z from "zod";
import { choice, duration, flag, oneOrMore, section, text } from "../fields.ts";
import { value } from "./expression-schema.ts";
import {
  movedOrDeleted,
  namePatterns,
  remotePath,
  serverSettings,
  tlsServerSettings,
  wholeLogin,
} from "./server-schema.ts";

const local = { folder: text.meta({ isPath: true, description: "It is made if it is missing." }) };
const remoteFolder = remotePath.default(".").describe("By default, the one in which the login starts.");
const ftp = { ...tlsServerSettings("ftp"), folder: remoteFolder };

const fingerprint = text.regex(/^SHA256:[A-Za-z0-9+/]{43}$/, 'must be a fingerprint that starts with "SHA256:"');

const sftp = {
  ...serverSettings("sftp"),
  user: remotePath.describe("The login there."),
  privateKey: text.optional().meta({ isPath: true, description: "A file with the user's private key." }),
  passphrase: text.optional().meta({ secret: true, description: "For a key that is encrypted." }),
  hostKey: oneOrMore(fingerprint, "the server's fingerprint, as ssh-keygen -l prints it, or a list of them").describe(
    "A server with any other key is refused.",
  ),
  folder: remoteFolder,
};

const someProof = z.refine<{ readonly password?: string | undefined; readonly privateKey?: string | undefined }>(
  ({ password, privateKey }) => (password ?? privateKey) !== undefined,
  "needs a password or a privateKey",
);

function reading(every: string) {
  return {
    match: namePatterns.optional().describe("Only names like this are taken, in either case. By default, all."),
    every: duration({ min: "10ms", max: "1d" }).prefault(every).describe("The time between two looks."),
    unchangedFor: duration({ min: "0ms", max: "1d" })
      .prefault("5s")
      .describe("A file is finished once its size and time have stayed the same for this long."),
    marker: text
      .regex(/^[\w.-]{1,32}$/, "must be an ending such as .ok")
      .optional()
      .describe("Or once there is a file with its name and this ending, such as `.ok`."),
    moveTo: remotePath.optional().describe("Where a file goes once it is stored, from `folder`. By default `done`."),
    delete: flag.default(false).describe("Deletes it instead."),
  };
}

const writing = {
  name: value.optional().describe("The file's name. By default the stable id, with an ending for the content type."),
  ifExists: choice(["keep-both", "replace", "fail"])
    .default("keep-both")
    .describe("With `keep-both`, the new file has the stable id added to its name."),
};

export const filesSource = section({ ...local, ...reading("5s") }).check(movedOrDeleted);
export const ftpSource = section({ ...ftp, ...reading("30s") }).check(movedOrDeleted, wholeLogin);
export const sftpSource = section({ ...sftp, ...reading("30s") }).check(movedOrDeleted, someProof);

export const filesTarget = section({ ...local, ...writing });
export const ftpTarget = section({ ...ftp, ...writing }).check(wholeLogin);
export const sftpTarget = section({ ...sftp, ...writing }).check(someProof);

export type FtpSettings = z.output<z.ZodObject<typeof ftp>>;
export type SftpSettings = z.output<z.ZodObject<typeof sftp>>;
export type ReadingSettings = z.output<typeof filesSource>;
export type WritingSettings = z.output<typeof filesTarget>;
