import { useMemo } from "preact/hooks";
import type { Message } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { IconButton } from "../ui/button";
import { Await } from "../ui/load";
import { ShowOlder } from "../ui/pages";
import { MessageView } from "./message";
import { useScrolling } from "./scrolling";

/** An outage fails a request again and again, and the last failure speaks for all. */
const isRetried = (message: Message, next?: Message) =>
  message.stopReason === "error" && message.content.length === 0 && message.errorMessage === next?.errorMessage;

/** Pairs each result with its call, where both are loaded. */
function pair(messages: Message[]) {
  const results = new Map(messages.filter((m) => m.role === "toolResult").map((m) => [m.toolCallId, m]));
  const calls = new Set(messages.flatMap((message) => message.content.map((part) => part.id)));
  return messages
    .filter((message, i) => !isRetried(message, messages[i + 1]))
    .filter((message) => message.role !== "toolResult" || !calls.has(message.toolCallId))
    .map((message) => ({
      message,
      results: message.content.map((part) => (part.id ? results.get(part.id) : undefined)),
    }));
}

export function TranscriptView({ session }: { session: OpenSession }) {
  const { transcript } = session;
  const { scroller, onScroll } = useScrolling(transcript);
  const messages = transcript.messages.value;
  const reply = transcript.reply.value;
  const paired = useMemo(() => pair(messages), [messages]);
  const shown =
    reply && !messages.some(({ key }) => key === reply.key) ? [...paired, { message: reply, results: [] }] : paired;
  const working = session.status.value === "running";
  const loaded = {
    value: transcript.loaded.value || undefined,
    error: transcript.error.value,
    reload: transcript.refresh,
  };

  return (
    <div class="transcript">
      <section ref={scroller} class="scroller" tabIndex={0} aria-label={t("Transcript")} onScroll={onScroll}>
        <div class="column">
          {transcript.olderCursor.value && <ShowOlder onClick={() => attempt(transcript.loadOlder())} />}
          {shown.length === 0 && !working && (
            <Await loaded={loaded}>{() => <p class="placeholder">{t("Give pi a task to begin.")}</p>}</Await>
          )}
          {shown.map(({ message, results }) => (
            <MessageView
              key={message.key}
              transcript={transcript}
              message={message}
              results={results}
              streaming={message === reply}
            />
          ))}
          <p class="working" role="status">
            {working && (session.queue.view.value?.compaction ? t("Compacting…") : t("Working…"))}
          </p>
        </div>
      </section>
      {!transcript.following.value && (
        <IconButton
          class="icon-button to-end"
          icon="down"
          label={t("Jump to the latest")}
          onClick={() => {
            transcript.following.value = true;
          }}
        />
      )}
    </div>
  );
}
