import { attached } from "../lib/attached";
import { Fold } from "../ui/fold";
import { Icon } from "../ui/icon";

/** What the user wrote, with the attached text files folded away. */
export function Prompt({ text }: { text: string }) {
  return (
    <>
      <p class="verbatim" dir="auto">
        {text.replace(attached, "")}
      </p>
      {[...text.matchAll(attached)].map(([, name, content], i) => {
        const summary = (
          <>
            <Icon name="file" />
            <span class="clip">{name}</span>
          </>
        );
        return (
          <Fold key={i} class="aside" summary={summary}>
            <pre class="output" tabIndex={0}>
              {content}
            </pre>
          </Fold>
        );
      })}
    </>
  );
}
