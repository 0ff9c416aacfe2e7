// What tests send: lines of the scripted model's language, and a file.

export const tool = (name: string, input: object) => `!tool ${name} ${JSON.stringify(input)}`;

export const say = (markdown: string) => markdown.split("\n").map((line) => `!say ${line}`);

export const picture = {
  name: "dot.png",
  mimeType: "image/png",
  buffer: Buffer.from(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
    "base64",
  ),
};
