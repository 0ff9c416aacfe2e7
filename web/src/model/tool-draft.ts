import { signal } from "@preact/signals";
import type { Chunk } from "../api/types";

/** The tool call whose arguments the model is writing. Only their start is sent. */
export class ToolDraft {
  readonly call = signal<{ id?: string; name?: string; start: string; size: number }>();

  apply({ type, toolCallId: id, toolName: name, inputTextDelta = "", inputBytes: size = 0 }: Chunk) {
    const call = this.call.value;
    if (type === "tool-input-start") this.call.value = { id, name, start: "", size };
    else if (type === "start") this.clear();
    else if (type === "tool-input-delta" && call && call.id === id) {
      this.call.value = { ...call, start: call.start + inputTextDelta, size };
    }
  }

  clear() {
    this.call.value = undefined;
  }
}
