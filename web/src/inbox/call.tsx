import { revealed } from "../lib/plain";
import { Code } from "../text/code";

/** A call as it would run: a command, a diff or a tool's arguments. */
export function Call({ tool, text }: { tool?: string; text: string }) {
  const language = tool === "edit" || tool === "write" ? "diff" : undefined;
  return <Code text={revealed(text)} language={language} />;
}
