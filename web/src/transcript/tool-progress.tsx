import { bytes } from "../i18n/format";
import type { ToolDraft } from "../model/tool-draft";

/** How far the model has come with a long call. It stands in a live region, which must not read out each step. */
export function ToolProgress({ draft }: { draft: ToolDraft }) {
  const call = draft.call.value;
  if (!call?.size) return null;
  const path = /"path":\s*"([^"]*)"/.exec(call.start)?.[1];
  return (
    <span class="tool-progress" aria-live="off">
      <b>{call.name}</b>
      <code class="clip">{path}</code>
      <span>{bytes(call.size)}</span>
    </span>
  );
}
