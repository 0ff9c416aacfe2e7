import { useState } from "preact/hooks";
import { post, sessionPath } from "../api/http";
import type { Created, NewSession, Plan } from "../api/types";
import { t } from "../i18n";
import { shortPath, titleFrom } from "../state/names";
import { Check } from "../ui/fields";
import { PlanDialog } from "./dialog";
import { SessionOptions, tidied } from "./options";
import { preview } from "./preview";

interface Props {
  choices: NewSession;
  onStart(sessionId: string): void;
  onClose(): void;
}

export function StartPlan({ choices, onStart, onClose }: Props) {
  const [session, setSession] = useState(choices);
  const [paused, setPaused] = useState(false);

  async function start(plan: Plan, key: string) {
    // Read first, so that a plan which is refused leaves no session and no worktree behind.
    const read = await preview(plan);
    if (read.rows.length === 0) throw new Error(t("This plan has nothing left to do."));
    const title = read.title || read.rows.map((row) => titleFrom(row.text)).find(Boolean);
    const { sessionId } = await post<Created>("sessions", { ...tidied(session), title }, `${key}-session`);
    await post(sessionPath(sessionId, "stage"), { ...plan, paused }, key);
    onStart(sessionId);
  }

  return (
    <PlanDialog
      title={t("Run a plan in {0}", shortPath(session.cwd))}
      action={t("Start")}
      keptAs="new"
      besides={[session, paused]}
      submit={start}
      onClose={onClose}
    >
      <Check label={t("Pause the queue, so that I can look first")} value={paused} onChange={setPaused} />
      <SessionOptions options={session} onChange={(change) => setSession({ ...session, ...change })} />
    </PlanDialog>
  );
}
