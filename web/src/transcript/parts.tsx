import type { Message } from "../api/types";
import { t } from "../i18n";
import type { Transcript } from "../model/transcript";
import { attempt } from "../state/notices";
import { More } from "../ui/button";

export const textOf = (message: Message) => message.content.flatMap((part) => part.text ?? []).join("\n\n");
export const imagesOf = (message: Message) => message.content.flatMap((part) => part.image ?? []);

export function ShowAll({ transcript, message }: { transcript: Transcript; message: Message }) {
  if (!message.truncated) return null;
  return <More onClick={() => attempt(transcript.expand(message))}>{t("Show all of it")}</More>;
}
