import type { Message } from "../api/types";
import { t } from "../i18n";
import type { Transcript } from "../model/transcript";
import { attempt } from "../state/notices";
import { More } from "../ui/button";
import { Icon } from "../ui/icon";

export const textOf = (message: Message) => message.content.flatMap((part) => part.text ?? []).join("\n\n");
export const imagesOf = (message: Message) => message.content.flatMap((part) => part.image ?? []);

export function ShowAll({ transcript, message }: { transcript: Transcript; message: Message }) {
  if (!message.truncated) return null;
  return <More onClick={() => attempt(transcript.expand(message))}>{t("Show all of it")}</More>;
}

/** Whether a fold's summary shows all of a command, even on a phone. */
export const fitsSummary = (command: string) => /^.{0,32}$/.test(command);

const outcomes = { running: "Running", done: "Done", failed: "Failed", pending: "No result" } as const;

export function StateMark({ state }: { state: keyof typeof outcomes }) {
  return (
    <span class={`outcome ${state}`} role="img" aria-label={t(outcomes[state])}>
      {state === "done" && <Icon name="check" />}
      {state === "failed" && <Icon name="close" />}
    </span>
  );
}
