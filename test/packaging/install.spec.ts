import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, getConnectionStatus, test } from '../support/page';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const runNpm = async (cwd, ...args) =>
  (await promisify(execFile)(process.execPath, [process.env.npm_execpath, ...args], { cwd })).stdout;

const PACKAGE_SOURCES = {
  "npm pack's tarball": async (directory) => {
    // `--ignore-scripts` skips the build, since other tests are reading `dist`.
    const [{ filename, files }] = JSON.parse(
      await runNpm(ROOT, 'pack', '--json', '--ignore-scripts', '--pack-destination', directory),
    );
    const nonBuildFiles = files.map(({ path }) => path).filter((path) => !/^dist\/(cli|site)\//.test(path));
    expect(nonBuildFiles.sort()).toEqual(['CHANGELOG.md', 'LICENSE', 'README.md', 'package.json']);
    return join(directory, filename);
  },
  'a git URL': async () => `git+${pathToFileURL(ROOT)}`,
};

for (const [name, getPackageSpec] of Object.entries(PACKAGE_SOURCES)) {
  test(`installed from ${name}, pitwall demo serves the working dashboard`, async ({
    page,
    startCommand,
    addCleanup,
  }) => {
    test.setTimeout(400_000);
    const directory = mkdtempSync(join(tmpdir(), 'pitwall-install-'));
    addCleanup(() => rmSync(directory, { recursive: true }));
    await runNpm(
      directory,
      'install',
      '--prefix',
      directory,
      '--prefer-offline',
      '--no-audit',
      await getPackageSpec(directory),
    );

    const modulesDirectory = join(directory, 'node_modules');
    expect(
      readdirSync(modulesDirectory).filter((module) => ['react', 'uplot', 'zustand', 'vite'].includes(module)),
    ).toEqual([]);
    const { bin } = JSON.parse(readFileSync(join(modulesDirectory, 'pitwall', 'package.json'), 'utf8'));
    const demo = await startCommand(['demo'], { command: join(modulesDirectory, 'pitwall', bin.pitwall) });
    await page.goto(demo.address);
    await expect(getConnectionStatus(page)).toHaveText(/^Live/);
    await expect(page.locator('.legend .readout').first()).toHaveAttribute('data-state', 'fresh');
  });
}
