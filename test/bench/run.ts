/** `npm run bench` runs the default benchmarks. `npm run bench NAME ARGS` runs one, and ARGS select its rows. */
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const DEFAULT_BENCHMARKS = ['peers', 'backfill', 'wide', 'commands', 'relay'];
/** Earlier names, which remain valid on the command line. */
const ALIASES = new Map([
  ['evidence', 'recording'],
  ['refill', 'backfill'],
]);
const benchmarkNames = readdirSync(new URL('.', import.meta.url)).flatMap(
  (file) => /^(?!run\.)(.+)\.ts$/.exec(file)?.[1] ?? [],
);
const [requestedName, ...args] = process.argv.slice(2);
const name = ALIASES.get(requestedName) ?? requestedName;

if (name !== undefined && !benchmarkNames.includes(name)) {
  console.error(`There is no benchmark "${name}". Choose from: ${benchmarkNames.join(', ')}.`);
  process.exit(1);
}
for (const benchmarkName of name ? [name] : DEFAULT_BENCHMARKS) {
  const script = fileURLToPath(new URL(`${benchmarkName}.ts`, import.meta.url));
  const { status } = spawnSync(process.execPath, ['--import', 'tsx', script, ...args], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
