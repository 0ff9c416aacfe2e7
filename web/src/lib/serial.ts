/** Returns a function that runs actions one after another, whether or not the earlier ones failed. */
export function serial() {
  let last: Promise<unknown> = Promise.resolve();
  return <T>(action: () => Promise<T>): Promise<T> => {
    const result = last.then(action);
    last = result.catch(() => {});
    return result;
  };
}
