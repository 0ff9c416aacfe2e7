export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const report = (what: string, figure: string) => console.log(`${what.padEnd(72)} ${figure}`);
