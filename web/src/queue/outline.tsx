import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { changesTo } from "../model/changes";
import type { QueueRow } from "../model/queue";
import type { OpenSession } from "../model/session";
import { backToComposer, focusComposer } from "../ui/focus";
import { press } from "../ui/keys";
import { type Drag, useDrag } from "./drag";
import { laneMarker, RowView } from "./row";
import { type Stretch, stretches } from "./stretches";
import { useVirtual } from "./virtual";

/** Each follow-up starts a run, and runs are numbered. */
function runNumbers(rows: QueueRow[]) {
  let runs = 0;
  return rows.map((row) => (row.lane === "followUp" && !row.command ? ++runs : 0));
}

function dragClass(rows: QueueRow[], id: string, { from, to }: Drag) {
  if (id === from) return "dragged";
  if (id !== to) return undefined;
  return rows.find((row) => row.id === from || row.id === to)?.id === to ? "drop-above" : "drop-below";
}

/** The rows, as one tab stop. Focus stays with a row wherever it moves, although moving redraws it. */
export function Outline({ session }: { session: OpenSession }) {
  const rows = session.edit.rows.value;
  const selected = session.edit.state.value?.selected;
  const list = useRef<HTMLDivElement>(null);
  const { virtualizer, first, count, above, below } = useVirtual(list, rows);
  const { drag, begin } = useDrag(() => list.current);
  const numbers = useMemo(() => runNumbers(rows), [rows]);

  const [current, setCurrent] = useState<string>();
  const following = useRef<{ id: string; index: number }>(undefined);
  const shown = rows.slice(first, first + count);
  const tabStop = shown.find((row) => row.id === current)?.id ?? shown[0]?.id;
  const groups = useRef<Stretch[]>([]);
  groups.current = stretches(shown, groups.current, selected ?? current);

  const field = (id: string) => list.current?.querySelector<HTMLElement>(`[data-row="${id}"] [data-focus]`);

  function goTo(wanted: number) {
    const index = Math.max(0, Math.min(wanted, rows.length - 1));
    const id = rows[index]?.id;
    if (!id) return;
    following.current = { id, index };
    setCurrent(id);
    virtualizer.scrollToIndex(index);
    field(id)?.focus({ preventScroll: true });
  }

  const edited = useRef<string>(undefined);
  useLayoutEffect(() => {
    const left = edited.current && !rows.some(({ id, inFlight }) => id === edited.current && !inFlight);
    edited.current = selected;
    if (!following.current) return;
    // Someone may still be typing, and on the next row their keys would hold or remove it.
    if (left) backToComposer();
    else if (selected) goTo(rows.findIndex((row) => row.id === selected));
  }, [selected]);

  useLayoutEffect(() => {
    const followed = following.current;
    if (!followed) return;
    const index =
      rows[followed.index]?.id === followed.id ? followed.index : rows.findIndex(({ id }) => id === followed.id);
    const lost = document.activeElement === document.body;
    if (index < 0) {
      if (lost) goTo(followed.index); // the next row takes the place of one that left
      return;
    }
    const drawn = field(followed.id);
    if (drawn && index !== followed.index) virtualizer.scrollToIndex(index);
    if (lost) drawn?.focus({ preventScroll: true });
    followed.index = index;
  });

  useLayoutEffect(() => {
    const release = ({ target }: Event) => {
      if (!list.current?.parentElement?.contains(target as Node)) following.current = undefined;
    };
    const over = new AbortController();
    for (const type of ["focusin", "pointerdown"]) addEventListener(type, release, { signal: over.signal });
    return () => {
      over.abort();
      if (following.current) backToComposer();
    };
  }, []);

  const onKeyDown = (event: KeyboardEvent, row: QueueRow, index: number) => {
    const change = changesTo(session, row);
    // The next row takes the focus, so a key that is held down would empty the queue.
    const remove = () => event.repeat || change.remove();
    press(event, {
      ArrowUp: () => goTo(index - 1),
      ArrowDown: () => goTo(index + 1),
      Home: () => goTo(0),
      End: () => goTo(rows.length - 1),
      Escape: () => (selected ? false : focusComposer()),
      "Alt+ArrowUp": () => change.step(-1),
      "Alt+ArrowDown": () => change.step(1),
      ArrowRight: () => change.setLane("steer"),
      ArrowLeft: () => change.setLane("followUp"),
      h: change.toggleHold,
      Delete: remove,
      Backspace: remove,
    });
  };

  let next = first;
  return (
    <div ref={list} class="outline" data-pi-queue>
      <div style={{ height: `${above}px` }} />
      {groups.current.map(({ key, lane, rows: members }) => (
        <ul
          key={key}
          data-pi-queue-group={laneMarker(lane)}
          aria-label={lane === "steer" ? t("Steers") : t("Follow-ups")}
        >
          {members.map((row) => {
            const index = next++;
            return (
              <RowView
                key={row.id}
                session={session}
                row={row}
                index={index}
                number={numbers[index]}
                selected={row.id === selected}
                tabStop={row.id === tabStop}
                drag={drag && dragClass(rows, row.id, drag)}
                measure={virtualizer.measureElement}
                onEnter={() => {
                  following.current = { id: row.id, index };
                  setCurrent(row.id);
                }}
                onKeyDown={(event) => onKeyDown(event, row, index)}
                onGrab={(event) => begin(event, row.id, changesTo(session, row).takePlaceOf)}
              />
            );
          })}
        </ul>
      ))}
      <div style={{ height: `${below}px` }} />
    </div>
  );
}
