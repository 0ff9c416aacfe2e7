import { upload } from "../api/http";
import { t } from "../i18n";
import { forgetFile, recallFile } from "../lib/file-store";
import { cut, join, split, standsAlone, without } from "./parts";

export interface Attachment {
  /** Its name in the browser, which stores the file until it is uploaded. */
  key: string;
  name: string;
  /** The server's name for it, once it is uploaded. */
  id?: string;
  /** The first line of the row that it came back with, and goes with again. */
  beside?: string;
  file?: File;
  uploading?: Promise<string>;
}

/** What a composer holds, or one row of it. */
export interface Content {
  text: string;
  attachments: Attachment[];
}

export const isBlank = ({ text, attachments }: Content) => !text.trim() && attachments.length === 0;

/** What JSON can hold of it. */
export const storable = <T extends Content>(content: T): T => ({
  ...content,
  attachments: content.attachments.map(({ file, uploading, ...rest }) => rest),
});

export function merge(contents: Content[]): Content {
  const text = join(contents.map(({ text }) => text));
  // An image would turn a command into a message, so files without a text keep a row of their own.
  const stray = contents.some((one) => !one.text.trim() && !isBlank(one)) && split(text).every(standsAlone);
  return { text: stray ? `${text}\n${cut}\n` : text, attachments: contents.flatMap(({ attachments }) => attachments) };
}

/** Takes a part out of a whole. Returns nothing if its text has been changed there. */
export function lacking(whole: Content, part: Content): Content | undefined {
  const text = without(whole.text, part.text);
  const attachments = whole.attachments.filter(({ key }) => !part.attachments.some((sent) => sent.key === key));
  return text === undefined ? undefined : { text, attachments };
}

/** The rows to send. A file goes with the text that it came with, or else with the first message. */
export function rowsOf({ text, attachments }: Content): Content[] {
  const rows = split(text).map((text): Content => ({ text, attachments: [] }));
  for (const attachment of attachments) {
    const own = rows.find(({ text }) => attachment.beside && text.split("\n").includes(attachment.beside));
    (own ?? rows.find(({ text }) => !standsAlone(text)) ?? rows[0])?.attachments.push(attachment);
  }
  return rows.filter((row) => !isBlank(row));
}

/** Uploads a file unless that is done or under way, and returns its id. */
export async function uploaded(attachment: Attachment): Promise<string> {
  if (attachment.id) return attachment.id;
  attachment.uploading ??= transfer(attachment).finally(() => {
    attachment.uploading = undefined;
  });
  return attachment.uploading;
}

async function transfer(attachment: Attachment) {
  attachment.file ??= await recallFile(attachment.key);
  if (!attachment.file) throw new Error(t("The browser has not kept {0}. Attach it again.", attachment.name));
  attachment.id = await upload(attachment.file);
  forgetFile(attachment.key);
  return attachment.id;
}
