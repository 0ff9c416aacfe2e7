import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { built, repository } from "./programs";

/** Builds the binary, with the bundle that is in dist/, and installs pi. */
export default function build() {
  const options = { cwd: repository, stdio: ["ignore", "ignore", "inherit"] as const };
  execFileSync(
    "go",
    ["build", "-buildvcs=false", "-o", `${built}/`, "./cmd/pier", "./internal/testkit/pitest/testenv"],
    options,
  );
  execFileSync(join(built, "testenv"), ["install"], options);
}
