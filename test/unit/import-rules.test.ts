/** Runs the linter on a temporary tree with one import in each file, to check the import rules in biome.json. */
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const APP_LEVELS = [
  ['ui', 'storage'],
  ['session', 'workspace', 'commands', 'notifications'],
  ['sources/live', 'sources/log', 'analysis-runner', 'rendering'],
  ['extension-api'],
  ['features/alarms', 'features/laps/overlay', 'panels/track-map', 'panels/table'],
  ['shell'],
];

/** Returns the paths of the files that break `rule`. `files` maps a path under src/ to the module that it imports. */
function findViolations(files: Map<string, string>, rule: string): string[] {
  const root = mkdtempSync(join(tmpdir(), 'pitwall-imports-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const path of ['biome.json', 'test/lint']) cpSync(path, join(root, path), { recursive: true });
  for (const [path, target] of files) {
    const specifier = relative(dirname(path), target).replace(/^(?!\.)/, './');
    mkdirSync(dirname(join(root, 'src', path)), { recursive: true });
    writeFileSync(join(root, 'src', path), `import type { A } from '${specifier}';\nexport type B = A;\n`);
  }
  const biome = resolve('node_modules/@biomejs/biome/bin/biome');
  const flags = ['--vcs-enabled=false', '--reporter=json', '--max-diagnostics=none'];
  const { stdout } = spawnSync(process.execPath, [biome, 'lint', ...flags, 'src'], { cwd: root, encoding: 'utf8' });
  return JSON.parse(stdout)
    .diagnostics.filter(({ category }) => category.endsWith(rule))
    .map(({ location }) => relative('src', location.path))
    .sort();
}

/** Checks every ordered pair of `directories` against `isAllowed`. */
function expectImportRules(directories: string[], isAllowed: (from: string, to: string) => boolean): void {
  const imports = directories.flatMap((from) =>
    directories.map((to, index) => ({ from, to, path: `${from}/import-${index}.ts` })),
  );
  const files = new Map(imports.map(({ path, to }) => [path, `${to}/module`]));
  const expected = imports.filter(({ from, to }) => from !== to && !isAllowed(from, to)).map(({ path }) => path);
  expect(findViolations(files, 'noRestrictedImports')).toEqual(expected.sort());
}

const listDirectories = (path: string) =>
  readdirSync(path, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));

test('a directory of the app imports only lower levels, and the shell imports no feature', () => {
  const getLevel = (directory: string) =>
    1 + APP_LEVELS.findIndex((level) => level.includes(relative('app', directory)));
  expectImportRules(
    APP_LEVELS.flat().map((directory) => `app/${directory}`),
    (from, to) => getLevel(to) < Math.min(getLevel(from), 5),
  );
});

test('every directory of the app has a level', () => {
  const assigned = new Set(APP_LEVELS.flat().map((directory) => directory.split('/')[0]));
  expect(new Set(listDirectories('src/app'))).toEqual(assigned);
});

test('a top-level module imports only the modules that the architecture allows', () => {
  const base = ['util', 'time'];
  const data = [...base, 'protocol', 'series', 'coverage'];
  const pure = [...data, 'decoders', 'analysis', 'logs', 'team'];
  const allowedImports = {
    util: [],
    time: ['util'],
    protocol: base,
    series: base,
    coverage: base,
    decoders: data,
    analysis: data,
    logs: [...data, 'decoders'],
    team: [...base, 'protocol', 'analysis'],
    client: data,
    relay: pure,
    sim: [...base, 'protocol'],
    cli: [...pure, 'client', 'relay', 'sim'],
    app: [...pure, 'client'],
  };
  expectImportRules(listDirectories('src'), (from, to) => allowedImports[from].includes(to));
});

test("the relay's imports go from http to streaming to ingest to history", () => {
  const layers = ['relay/http', 'relay/streaming', 'relay/ingest', 'relay/history'];
  expectImportRules(layers, (from, to) => layers.indexOf(from) < layers.indexOf(to));
});

test('an import cycle is an error, even of types alone', () => {
  const files = new Map([
    ['series/a.ts', 'series/b'],
    ['series/b.ts', 'series/a'],
  ]);
  expect(findViolations(files, 'noImportCycles')).toEqual([...files.keys()]);
});
