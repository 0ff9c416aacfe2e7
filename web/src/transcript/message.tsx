import type { Message } from "../api/types";
import { fromServer, t } from "../i18n";
import { withoutColours, withoutEnvelope } from "../lib/plain";
import { fork } from "../model/actions";
import type { Transcript } from "../model/transcript";
import { attempt } from "../state/notices";
import { Markdown } from "../text/markdown";
import { Output } from "../text/output";
import { IconButton } from "../ui/button";
import { CopyButton } from "../ui/copy-button";
import { Fold } from "../ui/fold";
import { Images } from "../ui/images";
import { memo } from "../ui/memo";
import { imagesOf, ShowAll, textOf } from "./parts";
import { Prompt } from "./prompt";
import { ToolCall } from "./tool";

interface Props {
  transcript: Transcript;
  message: Message;
  /** The result of each part that is a finished tool call. */
  results: (Message | undefined)[];
  streaming: boolean;
  /** A search led to it. */
  match: boolean;
}

export const MessageView = memo(
  (props: Props) => {
    const { transcript, message } = props;
    const text = textOf(message);
    const spoken =
      message.role === "user" || (message.role === "assistant" && text && message.stopReason !== "toolUse");
    return (
      <article class="message" data-key={message.key} data-role={message.role} aria-current={props.match || undefined}>
        <Body {...props} />
        {message.role !== "toolResult" && <ShowAll transcript={transcript} message={message} />}
        {spoken && (
          <div class="message-actions">
            {!props.streaming && text && <CopyButton text={text} />}
            {!props.streaming && (
              <IconButton
                icon="fork"
                label={t("Fork from here")}
                onClick={() => attempt(transcript.entryId(message).then((id) => fork(transcript.sessionId, id)))}
              />
            )}
          </div>
        )}
      </article>
    );
  },
  (a, b) => a.message === b.message && a.match === b.match && a.results.every((result, i) => result === b.results[i]),
);

/** How pier's own notes to the model begin. */
const fromPier = "[pier] ";
/** How pier's note begins that follows a person's words, in the message that continues a restored task. */
const ofRestore = "You began this task before, and it was set aside.";
/** How the note ends that pier puts in place of damaged lines. */
const ofDamage = "a part of the conversation is lost here.";

function Body(props: Props) {
  const { transcript, message } = props;
  const text = textOf(message);
  if (message.role === "custom" && text.startsWith(fromPier)) {
    return (
      <div class="note">
        <b>{t("pier told the model")}</b>
        <p>{fromServer(text.slice(fromPier.length))}</p>
      </div>
    );
  }
  const name = `${transcript.sessionId} ${message.key}`;
  switch (message.role) {
    case "user": {
      if (text.startsWith(fromPier)) return <Told name={name} text={text.slice(fromPier.length)} open={props.match} />;
      const [words = "", ...note] = text.split(`\n\n${fromPier}${ofRestore}`);
      return (
        <>
          <div class="bubble">
            <Images images={imagesOf(message)} />
            <Prompt text={words} />
          </div>
          {note.length > 0 && <Told name={name} text={`${ofRestore}\n${note.join("").trim()}`} open={props.match} />}
        </>
      );
    }
    case "assistant":
      return <Reply {...props} />;
    case "toolResult":
      return <ToolCall transcript={transcript} call={{ type: "toolCall", name: message.toolName }} result={message} />;
    case "bashExecution":
      return <Output text={withoutColours(text)} fromEnd={message.isError} />;
    case "compactionSummary":
    case "branchSummary":
      return (
        <Fold class="aside" name={name} summary={t("Summary of earlier work")}>
          <Markdown text={text} />
        </Fold>
      );
    default:
      return (
        <div class="note">
          <Markdown text={text.endsWith(ofDamage) ? fromServer(text) : text} />
          <Images images={imagesOf(message)} />
        </div>
      );
  }
}

/** What pier said in the user's place. It is folded, as it may quote the whole output of a check. */
function Told({ name, text, open }: { name: string; text: string; open: boolean }) {
  const summary = (
    <>
      <b>{t("pier told the model")}</b>
      <span class="clip">{fromServer(text.slice(0, 300).split("\n")[0])}</span>
    </>
  );
  return (
    <Fold class="aside" name={name} summary={summary} open={open}>
      <p class="verbatim">{text}</p>
    </Fold>
  );
}

function Reply({ transcript, message, results, streaming }: Props) {
  return (
    <>
      {message.content.map((part, i) => {
        const growing = streaming && i === message.content.length - 1;
        if (part.type === "toolCall")
          return <ToolCall key={i} transcript={transcript} call={part} result={results[i]} />;
        if (part.text) return <Markdown key={i} text={part.text} streaming={growing} />;
        if (!part.thinking) return null;
        const glimpse = growing ? part.thinking.slice(-80) : part.thinking.slice(0, 160);
        const summary = (
          <>
            <b>{t("Thinking")}</b>
            <span class="clip">{glimpse.replaceAll("*", "")}</span>
          </>
        );
        return (
          <Fold key={i} class="aside" name={`${transcript.sessionId} ${message.key} ${i}`} summary={summary}>
            <Markdown text={part.thinking} streaming={growing} />
          </Fold>
        );
      })}
      <Images images={imagesOf(message)} />
      {message.stopReason === "error" && (
        <p class="failure" title={message.errorMessage}>
          {withoutEnvelope(message.errorMessage ?? "") || t("The model failed.")}
        </p>
      )}
      {message.stopReason === "aborted" && <p class="ending">{t("Stopped")}</p>}
      {message.stopReason === "length" && <p class="ending">{t("The reply reached the model's length limit.")}</p>}
    </>
  );
}
