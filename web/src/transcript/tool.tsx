import { useRef } from "preact/hooks";
import type { Message, Part } from "../api/types";
import { fromServer } from "../i18n";
import { withoutColours } from "../lib/plain";
import type { Transcript } from "../model/transcript";
import { Code } from "../text/code";
import { Diff } from "../text/diff";
import { Markdown } from "../text/markdown";
import { Output } from "../text/output";
import { Fold } from "../ui/fold";
import { Images } from "../ui/images";
import { memo } from "../ui/memo";
import { OpenedFile } from "./opened-file";
import { fitsSummary, imagesOf, ShowAll, StateMark, textOf } from "./parts";

type Input = Record<string, unknown>;

const text = (value: unknown) => (typeof value === "string" ? value : undefined);
const subjectOf = (input: Input) =>
  text(input.command ?? input.pattern ?? input.path ?? input.question) ?? Object.values(input).find(text);
const extensionOf = (input: Input) => text(input.path)?.split(".").at(-1);

/** The last line of a call that ran out of time. The rest is the tool's own. */
const endedByPier = /(?<=^|\n)pier ended this call.*$/;

export const ToolCall = memo(
  ({ transcript, call, result }: { transcript: Transcript; call: Part; result?: Message }) => {
    const progress = result ? undefined : transcript.progress(call.id ?? "").value;
    const state = result ? (result.isError ? "failed" : "done") : (progress?.state ?? "pending");
    const output = withoutColours(result ? textOf(result) : (progress?.output ?? "")).trimEnd();
    const input = (call.arguments ?? {}) as Input;
    const images = result ? imagesOf(result) : [];

    // What opened by itself stays open: closing it would move what is being read.
    const opened = useRef(false);
    opened.current ||= Boolean((state === "running" && output) || state === "failed" || result?.diff || images.length);

    const summary = (
      <>
        <StateMark state={state} />
        <b>{call.name}</b>
        <code class="clip">{text(subjectOf(input))?.slice(0, 300)}</code>
      </>
    );
    return (
      <Fold class="tool" name={call.id && `${transcript.sessionId} ${call.id}`} summary={summary} open={opened.current}>
        <OpenedFile input={input} diff={result?.diff} />
        {result?.diff ? <Diff text={result.diff} /> : <Arguments name={call.name} input={input} />}
        {output &&
          !result?.diff &&
          (call.name === "read" && state === "done" ? (
            <Code text={output} language={extensionOf(input)} />
          ) : (
            <Output
              text={state === "failed" ? output.replace(endedByPier, fromServer) : output}
              fromEnd={state !== "done"}
            />
          ))}
        <Images images={images} />
        {result && <ShowAll transcript={transcript} message={result} />}
      </Fold>
    );
  },
);

/** The call's input, unless the summary line has already shown all of it. */
function Arguments({ name, input }: { name?: string; input: Input }) {
  const [command, content, plan] = [input.command, input.content, input.plan].map(text);
  if (name === "bash" && command) return fitsSummary(command) ? null : <Code text={command} />;
  if (name === "write" && content) return <Code text={content} language={extensionOf(input)} />;
  if (name === "exit_plan_mode" && plan) return <Markdown text={plan} />;
  if (name === "read" || Object.keys(input).length === 0) return null;
  return <Code text={JSON.stringify(input, null, 2)} language="json" />;
}
