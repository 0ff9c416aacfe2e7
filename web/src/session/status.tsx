import type { Session } from "../api/types";
import { t } from "../i18n";

const names = {
  idle: "New",
  running: "Running",
  waiting: "Waiting",
  parked: "Parked",
  done: "Done",
  archived: "Archived",
} as const;

export function Status({ session }: { session: Session }) {
  const asking = session.dialogs > 0;
  return (
    <span class={`status ${asking ? "asking" : session.status}`}>
      {t(asking ? "Needs you" : names[session.status])}
    </span>
  );
}
