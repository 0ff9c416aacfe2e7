import { useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Message } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../session/open";
import { attempt } from "../state/notices";
import { IconButton } from "../ui/button";
import { Await } from "../ui/load";
import { MessageView } from "./message";
import type { Transcript } from "./model";

const nearEnd = 24;
const nearStart = 600;

/** Keeps the end in view while the reader is there, and otherwise keeps still what they are reading. */
function useScrolling(transcript: Transcript) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const toEnd = () => {
    const element = scroller.current;
    if (!element || !transcript.following.peek()) return;
    // A scroll by the reader may not have been reported yet.
    if (element.scrollTop < lastTop.current) onScroll();
    if (!transcript.following.peek()) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  };

  function onScroll() {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    if (scrollHeight - scrollTop - clientHeight < nearEnd) transcript.following.value = true;
    else if (scrollTop < lastTop.current) transcript.following.value = false;
    lastTop.current = scrollTop;
    if (scrollTop < nearStart && !transcript.following.peek()) attempt(transcript.loadOlder());
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(toEnd);
    for (const element of [scroller.current, scroller.current?.firstElementChild]) element && observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useSignalEffect(() => {
    if (transcript.following.value) toEnd();
  });

  // Measured before an older page is drawn. Safari does no scroll anchoring of its own.
  const first = transcript.messages.value[0]?.key;
  const belowTop = useMemo(
    () => scroller.current && scroller.current.scrollHeight - scroller.current.scrollTop,
    [first],
  );
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && belowTop && !transcript.following.peek()) element.scrollTop = element.scrollHeight - belowTop;
  }, [first]);

  return { scroller, onScroll };
}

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
          {transcript.olderCursor.value && (
            <button type="button" class="more" onClick={() => attempt(transcript.loadOlder())}>
              {t("Show older")}
            </button>
          )}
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
