import { useState } from "preact/hooks";
import type { Mode } from "../api/types";
import { type Phrase, t } from "../i18n";
import type { Offers } from "../model/offers";
import { Await, useLoad } from "../ui/load";
import { Menu, MenuItem } from "../ui/menu";

const modes: Record<Mode, [name: Phrase, meaning: Phrase]> = {
  plan: ["Plan", "Reads only, until you approve a plan."],
  ask: ["Ask", "Asks before every change."],
  auto: ["Auto", "Asks only before what is hard to undo."],
  open: ["Open", "Asks only where your own rules say so."],
};

export function ModePicker({ mode, onPick }: { mode?: Mode; onPick(mode: Mode): unknown }) {
  return (
    <Menu label={t("Mode")} face={mode ? t(modes[mode][0]) : t("Mode")}>
      {Object.entries(modes).map(([id, [name, meaning]]) => (
        <MenuItem key={id} label={t(name)} hint={t(meaning)} chosen={id === mode} onPick={() => onPick(id as Mode)} />
      ))}
    </Menu>
  );
}

interface ChoicesProps {
  offers: Offers;
  chosen?: string;
  onPick(value: string): unknown;
}

const filteredFrom = 8;

function Models({ offers, chosen, onPick }: ChoicesProps) {
  const [filter, setFilter] = useState("");
  return (
    <Await loaded={useLoad(offers.catalog, [])}>
      {({ models }) => (
        <>
          {models.length === 0 && <p class="placeholder">{t("pi has no model")}</p>}
          {models.length >= filteredFrom && (
            <input
              aria-label={t("Search")}
              placeholder={t("Search")}
              onInput={(event) => setFilter(event.currentTarget.value)}
            />
          )}
          {models
            .filter(({ id, name }) => `${id} ${name}`.toLowerCase().includes(filter.trim().toLowerCase()))
            .map(({ id, name }) => (
              <MenuItem key={id} label={name || id} hint={id} chosen={id === chosen} onPick={() => onPick(id)} />
            ))}
        </>
      )}
    </Await>
  );
}

export function ModelPicker({ offers, chosen = "", onPick }: ChoicesProps) {
  return (
    <Menu label={t("Model")} face={chosen.slice(chosen.indexOf("/") + 1) || t("Model")}>
      <Models offers={offers} chosen={chosen} onPick={onPick} />
    </Menu>
  );
}

function ThinkingLevels({ offers, chosen, onPick }: ChoicesProps) {
  return (
    <Await loaded={useLoad(offers.catalog, [])}>
      {({ thinkingLevels }) =>
        thinkingLevels.map((level) => (
          <MenuItem key={level} label={level} chosen={level === chosen} onPick={() => onPick(level)} />
        ))
      }
    </Await>
  );
}

export function ThinkingPicker(props: ChoicesProps) {
  return (
    <Menu label={t("Thinking level")} face={props.chosen || t("Thinking")}>
      <ThinkingLevels {...props} />
    </Menu>
  );
}
