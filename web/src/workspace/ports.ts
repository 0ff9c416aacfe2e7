// Where a browser can reach a job.

const isLoopback = (host: string) => /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|\[::1\])$/.test(host);

export const hostOf = (address: string) => (address.includes(":") ? `[${address}]` : address);

/**
 * The link to a port, if one can work. In a cluster, node is the address of the machine that has the job.
 *
 * Cookies ignore ports, so a link under the page's own host name would hand pier's cookie to the job.
 * Only over HTTPS is that kept from a plain link.
 */
export function linkTo({ address, port }: { address: string; port: number }, page: URL, node?: string) {
  const machine = node ? new URL(node).hostname : page.hostname;
  const bound = hostOf(address);
  let host = address === "0.0.0.0" || address === "::" ? machine : bound;
  if (isLoopback(host)) {
    if (!isLoopback(machine) || !isLoopback(page.hostname)) return undefined;
    host = page.hostname === "localhost" ? "job.localhost" : "localhost";
  }
  return host === page.hostname && page.protocol !== "https:" ? undefined : `http://${host}:${port}/`;
}
