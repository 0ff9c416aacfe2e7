import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type World, write } from "./pier";

const usage = {
  input: 10,
  output: 10,
  cacheRead: 0,
  cacheWrite: 0,
  totalTokens: 20,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

const answer = (n: number) =>
  `Answer ${n}. The **tide table** is read by \`load()\`, which:\n\n- skips the header\n- parses each height\n\n` +
  `\`\`\`js\nconst heights = rows.map((row) => Number(row.height) + ${n});\n\`\`\``;

/** Writes the file of a session held in pi's terminal: "Question 0", "Answer 1" and so on. Returns its id. */
export function writeHistory({ agentDir, cwd }: World, messages: number, opening = "Question 0"): string {
  const id = randomUUID();
  const start = Date.now() - messages * 1000;
  const entryId = (n: number) => n.toString(16).padStart(8, "0");
  const lines: object[] = [{ type: "session", version: 3, id, timestamp: new Date(start).toISOString(), cwd }];
  for (let n = 0; n < messages; n++) {
    const timestamp = start + n * 1000;
    const message =
      n % 2 === 0
        ? { role: "user", content: [{ type: "text", text: n === 0 ? opening : `Question ${n}` }], timestamp }
        : {
            role: "assistant",
            content: [{ type: "text", text: answer(n) }],
            api: "openai-completions",
            provider: "scripted",
            model: "alpha",
            usage,
            stopReason: "stop",
            timestamp,
          };
    lines.push({
      type: "message",
      id: entryId(n),
      parentId: n > 0 ? entryId(n - 1) : null,
      timestamp: new Date(timestamp).toISOString(),
      message,
    });
  }
  const folder = `--${cwd.slice(1).replaceAll("/", "-")}--`;
  const name = `${new Date(start).toISOString().replace(/[:.]/g, "-")}_${id}.jsonl`;
  write(join(agentDir, "sessions", folder, name), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  return id;
}
