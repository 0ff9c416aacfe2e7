import type { CommandRun } from "../api/types";
import { fromServer, t } from "../i18n";
import { duration } from "../i18n/format";
import { revealed, withoutColours } from "../lib/plain";
import { Code } from "../text/code";
import { Output } from "../text/output";
import { Fold } from "../ui/fold";
import { memo } from "../ui/memo";
import { fitsSummary, StateMark } from "./parts";

const states = {
  running: "running",
  done: "done",
  failed: "failed",
  stopped: "pending",
  interrupted: "pending",
} as const;

export const CommandView = memo(
  ({ sessionId, command }: { sessionId: string; command: CommandRun }) => {
    const { rowId, name, outcome, durationMs } = command;
    if (name === "new" && outcome === "done") {
      return (
        <p class="command-run renewal" data-key={rowId}>
          <code>/new</code> {t("The model no longer sees what is above")}
        </p>
      );
    }
    const text = revealed(command.text.trim());
    const lines = withoutColours(command.output ?? "").split("\n");
    const why = outcome === "done" ? undefined : lines.shift();
    const output = lines.join("\n").trimEnd();
    const summary = (
      <>
        <StateMark state={states[outcome]} />
        <code class="clip">{text}</code>
        {outcome !== "running" && durationMs >= 1000 && <small>{duration(durationMs)}</small>}
      </>
    );
    return (
      <div class="command-run" data-key={rowId}>
        <Fold class="tool" name={`${sessionId} ${rowId} ${command.startedAt}`} summary={summary} open={!!why}>
          {!(fitsSummary(text) && (output || why)) && <Code text={text} />}
          {output && <Output text={output} fromEnd />}
          {why && <p class={outcome === "failed" ? "failure" : "ending"}>{fromServer(why)}</p>}
        </Fold>
      </div>
    );
  },
  ({ command: a }, { command: b }) => a.outcome === b.outcome && a.startedAt === b.startedAt,
);
