import { useRef, useState } from "preact/hooks";
import type { Rule } from "../api/types";
import { type Phrase, t } from "../i18n";
import { shortPath } from "../state/names";
import { attempt } from "../state/notices";
import { Button, IconButton } from "../ui/button";
import { Line } from "../ui/fields";
import { FolderPicker } from "../ui/folders";
import { Form } from "../ui/form";
import { Menu, MenuItem } from "../ui/menu";
import { Choice, modeNames, translated } from "./choice";
import type { FileProps } from "./file";

type Place = Pick<Rule, "mode" | "project">;

const listNames: Record<Rule["list"], Phrase> = { allow: "Allow", highConsequence: "Ask first", deny: "Deny" };
const tones = { allow: "good", highConsequence: "warn", deny: "bad" };

function placeName({ mode, project }: Place) {
  if (project) return t("In {0}", shortPath(project));
  return mode ? t("In {0} mode", t(modeNames[mode])) : t("In every mode");
}

const identity = ({ list, mode, project, text }: Rule) => JSON.stringify([list, mode, project, text]);

export function Rules(file: FileProps) {
  const { settings, change } = file;
  // A removed rule keeps its line, so that it can be put back, and no other slides under the pointer.
  const seen = useRef(new Map<string, Rule>()).current;
  for (const rule of settings.rules) seen.set(identity(rule), rule);
  const present = new Set(settings.rules.map(identity));
  const rules = [...seen.values()];
  return (
    <>
      <p class="quiet-text">
        {t("A rule is a pattern over one command, or read(…), write(…) or tool(…). Yours add to the built-in ones.")}
      </p>
      {[...new Set(rules.map(placeName))].map((place) => (
        <section key={place} class="rules" aria-label={place}>
          <h3>{place}</h3>
          <ul class="items">
            {rules
              .filter((rule) => placeName(rule) === place)
              .map((rule) => (
                <RuleLine key={identity(rule)} rule={rule} present={present.has(identity(rule))} change={change} />
              ))}
          </ul>
        </section>
      ))}
      <NewRule {...file} />
    </>
  );
}

function RuleLine({ rule, present, change }: { rule: Rule; present: boolean } & Pick<FileProps, "change">) {
  const text = <code class="verbatim">{rule.text}</code>;
  return (
    <li>
      <span class={`tag ${present ? tones[rule.list] : ""}`}>{t(listNames[rule.list])}</span>
      <div>{present ? text : <del>{text}</del>}</div>
      <IconButton
        icon={present ? "close" : "plus"}
        label={t(present ? "Remove {0}" : "Put back {0}", rule.text)}
        onClick={() => attempt(change(present ? { remove: [rule] } : { add: [rule] }))}
      />
    </li>
  );
}

/** The file has no allow list for every mode, and no other list for a project. */
function fitting(list: Rule["list"], place: Place): Place {
  if (list === "allow") return place.mode || place.project ? place : { mode: "auto" };
  return place.project ? {} : place;
}

function NewRule({ node, settings, change }: FileProps) {
  const [text, setText] = useState("");
  const [list, setList] = useState<Rule["list"]>("deny");
  const [wanted, setPlace] = useState<Place>({});
  const [picking, setPicking] = useState(false);
  const place = fitting(list, wanted);
  const places: Place[] = [...(list === "allow" ? [] : [{}]), ...translated(modeNames).map(([mode]) => ({ mode }))];

  async function add() {
    await change({ add: [{ list, ...place, text: text.trim() }] });
    setText((now) => (now === text ? "" : now));
  }
  return (
    <div class="new-rule">
      <Form submit={add}>
        <Line label={t("New rule")} placeholder="git push*" required value={text} onChange={setText} />
        <Choice label={t("What it does")} value={list} options={translated(listNames)} onPick={setList} />
        <div class="setting">
          <Menu label={t("Where it holds")} face={placeName(place)}>
            {places.map((other) => (
              <MenuItem
                key={other.mode}
                label={placeName(other)}
                chosen={!place.project && other.mode === place.mode}
                onPick={() => setPlace(other)}
              />
            ))}
            {list === "allow" && <MenuItem label={t("In one folder…")} onPick={() => setPicking(true)} />}
          </Menu>
          <Button type="submit" icon="plus">
            {t("Add the rule")}
          </Button>
        </div>
      </Form>
      {picking && (
        <FolderPicker
          start={place.project ?? settings.cwd}
          node={node}
          onPick={(project) => setPlace({ project })}
          onClose={() => setPicking(false)}
        />
      )}
    </div>
  );
}
