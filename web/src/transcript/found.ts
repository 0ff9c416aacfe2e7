import { literally } from "../lib/literally";

/** What a search looks at in a message: not its thinking, nor its tool calls. */
const searched = ":scope > :is(.markdown, .bubble), :scope > .aside .verbatim";

/** Where some words stand in a message. A word may span several nodes, as in coloured code. */
function occurrences(message: Element, words: string): Range[] {
  const pattern = new RegExp(words.trim().split(/\s+/).map(literally).join("|"), "gi");
  return [...message.querySelectorAll(searched)].flatMap((part) => {
    const walker = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    let [node, start] = [walker.nextNode() as Text, 0];
    // Positions are asked for in order, so the walk never turns back.
    const point = (position: number): [Text, number] => {
      while (position >= start + node.length) [start, node] = [start + node.length, walker.nextNode() as Text];
      return [node, position - start];
    };
    return [...part.textContent.matchAll(pattern)].map(({ 0: word, index }) => {
      const range = new Range();
      range.setStart(...point(index));
      const [last, offset] = point(index + word.length - 1);
      range.setEnd(last, offset + 1);
      return range;
    });
  });
}

/** Marks words in a message, also after it is drawn anew, until the returned function is called. */
export function mark(message: Element, words: string) {
  const paint = () => CSS.highlights?.set("found", new Highlight(...occurrences(message, words)));
  const observer = new MutationObserver(paint);
  observer.observe(message, { subtree: true, childList: true, characterData: true });
  paint();
  return () => {
    observer.disconnect();
    CSS.highlights?.delete("found");
  };
}

/** Brings the first of the words into view, through whatever scrolls around it, such as a wide table. */
export function reveal(message: Element, words: string) {
  message.scrollIntoView();
  const [first] = occurrences(message, words);
  for (let box = first?.startContainer.parentElement; first && box?.closest(".scroller"); box = box.parentElement) {
    const [word, view] = [first.getBoundingClientRect(), box.getBoundingClientRect()];
    if (word.right > view.right) box.scrollLeft += word.left - view.left - view.width / 3;
    if (word.bottom > view.top + view.height / 2) box.scrollTop += word.top - view.top - view.height / 3;
  }
}
