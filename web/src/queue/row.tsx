import { t } from "../i18n";
import { withFileNames } from "../lib/attached";
import { changesTo } from "../model/changes";
import type { QueueRow } from "../model/queue";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { IconButton } from "../ui/button";
import { Icon } from "../ui/icon";
import { Images } from "../ui/images";
import { Menu, MenuItem } from "../ui/menu";
import { Editor } from "./editor";

export const laneMarker = (lane: string) => (lane === "steer" ? "steering" : "followUp");

const longestShown = 300;

interface RowProps {
  session: OpenSession;
  row: QueueRow;
}

interface Props extends RowProps {
  index: number;
  number?: number;
  selected: boolean;
  tabStop: boolean;
  /** The class for its part in a drag. */
  drag?: string;
  measure(element: HTMLElement | null): void;
  onEnter(): void;
  onKeyDown(event: KeyboardEvent): void;
  onGrab(event: PointerEvent): void;
}

export function RowView({ session, row, index, number, selected, tabStop, drag, measure, ...on }: Props) {
  const editing = selected && !row.inFlight;
  const classes = ["row", row.command && "command", row.removed && "removed", row.paused && "held", drag];
  return (
    <li
      ref={measure}
      class={classes.filter(Boolean).join(" ")}
      data-pi-queue-item={laneMarker(row.lane)}
      data-row={row.id}
      data-index={index}
      onFocusIn={on.onEnter}
      onPointerDown={on.onEnter}
    >
      <div class={`row-box ${editing ? "editing" : ""}`}>
        <span class="handle" data-number={number || undefined} onPointerDown={row.inFlight ? undefined : on.onGrab}>
          {!number && <Icon name={row.command ? "prompt" : "indent"} />}
          {!row.inFlight && <Icon name="grip" />}
        </span>
        <div class="row-body">
          {editing ? (
            <Editor session={session} row={row} />
          ) : (
            <button
              type="button"
              class="row-text"
              data-focus
              tabIndex={tabStop ? 0 : -1}
              aria-disabled={row.inFlight}
              aria-label={row.text.trim() ? undefined : t("Row without text")}
              onClick={row.inFlight ? undefined : changesTo(session, row).edit}
              onKeyDown={on.onKeyDown}
            >
              <span class="clamp" dir="auto">
                {withFileNames(row.text.slice(0, longestShown))}
              </span>
            </button>
          )}
          <Images images={row.images} />
        </div>
        <Flags row={row} />
        {row.inFlight ? (
          <CancelWait session={session} row={row} />
        ) : (
          <RowMenu session={session} row={row} tabStop={tabStop} />
        )}
      </div>
    </li>
  );
}

function Flags({ row }: { row: QueueRow }) {
  if (row.inFlight) return <span class="tag live">{row.command ? t("Running") : t("Sending")}</span>;
  if (row.uncertain) return <span class="tag warn">{t("Uncertain")}</span>;
  return row.paused ? <span class="tag">{t("Held")}</span> : null;
}

const cancellable = /^\s*\/(pier:)?(sleep|await|verify|until|fabric\s+await)\b/i;

function CancelWait({ session, row }: RowProps) {
  if (!row.command || !cancellable.test(row.text)) return null;
  return (
    <IconButton
      icon="close"
      label={t("Cancel this row")}
      onClick={() => attempt(session.queue.do({ type: "cancel-gate" }))}
    />
  );
}

function RowMenu({ session, row, tabStop }: RowProps & { tabStop: boolean }) {
  const change = changesTo(session, row);
  return (
    <Menu label={t("Row actions")} tabIndex={tabStop ? 0 : -1}>
      <MenuItem label={t("Edit")} keys="Enter" onPick={change.edit} />
      {row.lane === "steer" ? (
        <MenuItem label={t("Make it a follow-up")} keys="←" onPick={() => change.setLane("followUp")} />
      ) : (
        <MenuItem label={t("Make it a steer")} keys="→" onPick={() => change.setLane("steer")} />
      )}
      <MenuItem label={t("Move to the top")} onPick={() => change.moveTo(0)} />
      <MenuItem label={t("Move up")} keys="Alt ↑" onPick={() => change.step(-1)} />
      <MenuItem label={t("Move down")} keys="Alt ↓" onPick={() => change.step(1)} />
      <MenuItem label={row.paused ? t("Release") : t("Hold")} keys="H" onPick={change.toggleHold} />
      <MenuItem label={row.removed ? t("Keep") : t("Remove")} keys="Del" onPick={change.remove} />
    </Menu>
  );
}
