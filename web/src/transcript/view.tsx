import { useMemo } from "preact/hooks";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { IconButton } from "../ui/button";
import { Await } from "../ui/load";
import { ShowOlder } from "../ui/pages";
import { CommandView } from "./command";
import { conversation, withCommands } from "./conversation";
import { MessageView } from "./message";
import { useScrolling } from "./scrolling";
import { ToolProgress } from "./tool-progress";

export function TranscriptView({ session }: { session: OpenSession }) {
  const { transcript } = session;
  const { scroller, onScroll } = useScrolling(transcript);
  const messages = transcript.messages.value;
  const drawn = transcript.drawn.value;
  const reply = drawn === messages.length ? transcript.reply.value : undefined;
  const busy = session.busy.value;
  const commands = transcript.commands.value;
  const past = useMemo(
    () => withCommands(conversation(messages.slice(0, drawn), busy), commands, messages[drawn]?.timestamp),
    [messages, drawn, busy, commands],
  );
  const shown =
    reply && !messages.some(({ key }) => key === reply.key) ? [...past, { message: reply, results: [] }] : past;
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
          {shown.map((item) =>
            "command" in item ? (
              <CommandView key={item.command.rowId} sessionId={session.id} command={item.command} />
            ) : (
              <MessageView
                key={item.message.key}
                transcript={transcript}
                {...item}
                streaming={item.message === reply}
                match={item.message.key === transcript.match.value?.key}
              />
            ),
          )}
          <p class="working" role="status">
            {working && (session.queue.view.value?.compaction ? t("Compacting…") : t("Working…"))}
            <ToolProgress draft={transcript.toolDraft} />
          </p>
        </div>
      </section>
      {!transcript.following.value && (
        <IconButton
          class="icon-button to-end"
          icon="down"
          label={t("Jump to the latest")}
          onClick={() => transcript.follow()}
        />
      )}
    </div>
  );
}
